"""The CUDA back end, with the real NVRTC and a mock driver that computes on the processor."""

import shutil
from pathlib import Path

import pytest

from cuda_cases import *  # noqa: F403
from harness import SAXPY, write
from machines import MOCKS, TELLS, Machine, assert_copies_overlap, new_folder

JOB = (SAXPY.with_suffix(".cu"), SAXPY.with_name("data.csv"), "--set", "a=2")


@pytest.fixture(scope="module")
def cuda(shared_lab):
    if not (MOCKS / "libmock_cuda.so").exists():
        pytest.skip("the CUDA toolkit is not installed")
    folder = new_folder(shared_lab)
    shutil.copy(MOCKS / "libmock_cuda.so", folder / "libcuda.so.1")
    for major in range(12, 20):
        (folder / f"libnvrtc.so.{major}").symlink_to("libcuda.so.1")
    shutil.copy(Path(__file__).with_name("mocks") / "cuda_on_cpu.inc", folder)
    (folder / "cuda_runtime.h").touch()
    return {**shared_lab.no_device, "PEERGRID_CUDA_LIBRARIES": str(folder)}


def test_one_gpu_in_opencl_and_in_cuda_counts_once(lab, cuda):
    machine = Machine(lab).install("nvidia", "pocl")
    home = lab.home(env={**cuda, **machine.env})
    assert [device["languages"] for device in home.ask("devices")] == [
        ["opencl", "cuda"],
        ["opencl"],
    ]
    assert home.run(*JOB).out == home.run(SAXPY, *JOB[1:]).out

    home.env["CUDA_MOCK_FAILS"] = "cuLaunchKernel"
    assert [device["languages"] for device in home.start().ask("status")["devices"]] == [["opencl"]]
    assert "failed the self-test in CUDA" in home.read_log()


def test_copies_run_beside_launches(lab, cuda, tmp_path):
    rows = 20_000
    data = write(tmp_path / "in.csv", "x,y\n" + "".join(f"{i},1\n" for i in range(rows)))
    result = lab.home(env={**cuda, **TELLS}).run(JOB[0], data, *JOB[2:], "--task-rows", rows)
    assert result.out == "y\n" + "".join(f"{2 * i + 1}\n" for i in range(rows))
    assert_copies_overlap(result)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("cuInit", "the CUDA driver could not start"),
        ("cuDevicePrimaryCtxRetain", "could not start (CUDA_ERROR_UNKNOWN)"),
        ("cuMemHostAlloc", "lacks the resources to pin memory"),
        ("cuModuleGetFunction", "could not load the compiled kernel"),
        ("cuMemAlloc", "lacks the resources to make a buffer"),
        ("cuMemcpyDtoHAsync", "could not return a result"),
        ("cuStreamSynchronize", "could not run the kernel"),
        ("cuStreamWaitEvent", "could not order its work"),
    ],
)
def test_a_failed_call_is_the_machines_fault(lab, cuda, call, complaint):
    lab.home(env={**cuda, "CUDA_MOCK_FAILS": call}).run(*JOB, status=1).says(complaint)


def test_with_no_gpu_it_says_what_would_do(lone):
    lone.run(*JOB, status=1).says("no device here can run a CUDA kernel", "twin")
