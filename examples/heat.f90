! Heat in a rod, with its phases marked.
!
!     gfortran heat.f90 $(pkg-config --cflags --libs pfwtrace) -o heat
!     PFWTRACE_SUMMARY=1 ./heat
!     PFWTRACE_TRIGGER=step ./heat    # only the first step
program heat
    use, intrinsic :: iso_c_binding, only: c_int64_t, c_ptr
    use pfwtrace
    implicit none

    integer, parameter :: cells = 10000, steps = 20
    real(8) :: rod(0:cells + 1)
    type(c_ptr) :: trigger
    integer(c_int64_t) :: token
    integer :: step

    rod = 0
    rod(0) = 100
    trigger = trace_trigger_create("step")

    do step = 1, steps
        token = trace_trigger_begin(trigger)

        call trace_begin("diffuse", cat="solver")
        call trace_arg("step", step)
        rod(1:cells) = (rod(0:cells - 1) + 2 * rod(1:cells) + rod(2:cells + 1)) / 4
        call trace_end("diffuse")

        call trace_begin("measure")
        call trace_counter("heat", sum(rod))
        call trace_end()

        call trace_trigger_end(token)
    end do
    print "(a, f0.1)", "heat in the rod: ", sum(rod)
end program
