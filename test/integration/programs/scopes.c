/* Leaves scopes by every way that C has, and touches the rest of the header. Also built as C++. */
#include <pfwtrace/trace.h>

#include <stdio.h>
#include <string.h>

static int by_return(int early)
{
    TRACE_FUNCTION();
    if (early)
        return 1;
    trace_instant("not reached", NULL);
    return 0;
}

static void by_break_and_goto(void)
{
    for (int i = 0; i < 9; i++) {
        TRACE_SCOPE("iteration", "loop");
        if (i == 0)
            continue;
        if (i == 2)
            break;
    }
    {
        char name[16] = "rewritten";
        TRACE_SCOPE(name, NULL);
        memset(name, 0, sizeof name);
        goto out;
    }
out:
    trace_instant("after", NULL);
}

#ifdef __cplusplus
static void by_exception()
{
    try {
        TRACE_SCOPE("thrown", "c++");
        throw 1;
    } catch (int) {
        trace_instant("caught", NULL);
    }
}
#endif

int main(void)
{
    void (*by_address)(const char *, const char *) = trace_instant;
    struct trace_arg arg = trace_make_int("n", 1);
    int evaluated = 0;

    TRACE_FUNCTION();
    by_return(1);
    by_break_and_goto();
#ifdef __cplusplus
    by_exception();
#endif
    by_address("by address", NULL);
    trace_instant_args("with args", NULL, &arg, 1);
    trace_arg_int("evaluated", ++evaluated);
    printf("%d %d\n", evaluated, trace_flush());
    return 0;
}
