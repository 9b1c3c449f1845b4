"""This machine's own GPUs, through OpenCL and CUDA and in the sandbox."""

from pathlib import Path

import pytest

from cuda_cases import *  # noqa: F403
from harness import SAMPLES, assert_works_for
from library_cases import CASES, check_kernel

SYSTEM = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors", "PEERGRID_CUDA_LIBRARIES": ""}
DEVICE_FILES = ("nvidia[0-9]*", "kfd", "dri/renderD*", "dxg")


@pytest.fixture(scope="module")
def languages(shared_lab):
    has_files = any(list(Path("/dev").glob(pattern)) for pattern in DEVICE_FILES)
    devices = shared_lab.home(env=SYSTEM).ask("devices") if has_files else []
    return {each for device in devices if device["type"] == "gpu" for each in device["languages"]}


@pytest.fixture(scope="module")
def cuda(languages):
    if "cuda" not in languages:
        pytest.skip("no real GPU runs CUDA")
    return SYSTEM


def test_opencl_on_a_gpu_agrees_with_the_processor(lab, languages):
    if "opencl" not in languages:
        pytest.skip("no real GPU runs OpenCL")
    submitter = lab.node("submitter")
    donor = lab.node("gpu", "--beside-others", join=submitter, env=SYSTEM, cold=True)
    assert donor.ask("status")["withheld"] == []
    assert_works_for(submitter, donor)
    for job in (
        (SAMPLES / "matmul" / "job.xml",),
        (SAMPLES / "blur" / "blur.cl", SAMPLES / "blur" / "signal.csv", "--halo", 2),
    ):
        assert submitter.run_reported(*job, "--remote")[1]["verification"]["row_bound"] == 0


@pytest.mark.parametrize("name", CASES)
def test_each_variant_of_the_library_in_cuda(lab, cuda, name, tmp_path):
    check_kernel(lab.home(env=cuda), name, "cuda", tmp_path)


@pytest.mark.parametrize("name", CASES)
def test_each_variant_of_the_library_in_opencl(lab, languages, name, tmp_path):
    if "opencl" not in languages:
        pytest.skip("no real GPU runs OpenCL")
    check_kernel(lab.home(env={**SYSTEM, "PEERGRID_CUDA_LIBRARIES": "none"}), name, "gpu", tmp_path)
