"""Debian's own LAMMPS and HPC Challenge, with no rebuild."""

import re
from pathlib import Path

import pytest
from support import PFWTRACE, merge, mpirun, needs_open_mpi, not_sanitized, trace_files

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")

pytestmark = [needs_open_mpi, not_sanitized]


@pytest.mark.skipif(not MELT.exists(), reason="needs the packages lammps and lammps-examples")
def test_lammps():
    def thermodynamics(*launcher):
        output = mpirun(2, *launcher, "lmp", "-in", MELT).stdout
        return re.search(r"Step +Temp.*?(?=Loop time)", output, re.S)[0]

    assert thermodynamics() == thermodynamics(PFWTRACE, "run")
    counts = merge("--strict").counts
    assert counts["unmatched_messages"] == 0 and counts["arrows"] > 2000


@pytest.mark.skipif(not HPCC_INPUT.exists(), reason="needs the package hpcc")
def test_hpcc():
    Path("hpccinf.txt").write_text(re.sub(r"^2( +Ps)", r"1\1", HPCC_INPUT.read_text(), flags=re.M))
    mpirun(2, PFWTRACE, "run", "hpcc")
    results = Path("hpccoutf.txt").read_text()
    assert "Success=1" in results and "HPL_N=1000" in results and "FAILED" not in results
    assert sum(Path(name).stat().st_size for name in trace_files()) < 60e6
    assert merge("--strict").counts["unmatched_messages"] == 0
