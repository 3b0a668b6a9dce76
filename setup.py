"""Builds the native engine. The package's metadata is in setup.cfg."""

import os
import platform
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pybind11
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NATIVE = Path("nmtkit/engine/native")
FLAGS = ["-std=c++17", "-O3", "-g0", "-fvisibility=hidden", "-fno-math-errno", "-pthread", "-Wno-psabi"]
AVX2 = ["-mavx2", "-mfma"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512vl", "-mavx512dq"]
X86_KERNELS = {
    "int16_avx2.cpp": AVX2,
    "kernel_amx.cpp": [*AVX512, "-mavx512vnni"],
    "kernel_avx2.cpp": AVX2,
    "kernel_avx512.cpp": AVX512,
    "kernel_avx512_vnni.cpp": [*AVX512, "-mavx512vnni"],
    "packed_attention.cpp": AVX2,
}
ARM_KERNELS = {"kernel_arm.cpp": ["-march=armv8.2-a+dotprod"]}
ASKED = re.findall(r"-arch (\w+)", os.environ.get("ARCHFLAGS", ""))
MACHINE = ASKED[0] if len(ASKED) == 1 else platform.machine().lower()
KERNELS = {"x86_64": X86_KERNELS, "amd64": X86_KERNELS, "aarch64": ARM_KERNELS, "arm64": ARM_KERNELS}.get(MACHINE, {})
FOREIGN = (X86_KERNELS | ARM_KERNELS).keys() - KERNELS.keys() - {"packed_attention.cpp"}


if sys.platform == "darwin":  # python.org's Python would build every file for both architectures
    os.environ["ARCHFLAGS"] = f"-arch {MACHINE}"


class BuildEngine(build_ext):
    """Gives only a kernel's own file its instruction set, so that the rest runs on any CPU."""

    def build_extension(self, extension):
        compile_together = self.compiler.compile

        def compile_each(sources, extra_postargs, **options):
            def compile_one(source):
                flags = extra_postargs + KERNELS.get(Path(source).name, [])
                return compile_together([source], extra_postargs=flags, **options)[0]

            with ThreadPoolExecutor() as pool:
                return list(pool.map(compile_one, sources))

        self.compiler.compile = compile_each
        super().build_extension(extension)


engine = Extension(
    "nmtkit.engine._native",
    sources=sorted(path.as_posix() for path in NATIVE.glob("*.cpp") if path.name not in FOREIGN),
    depends=sorted(path.as_posix() for path in NATIVE.glob("*.h")),
    include_dirs=[pybind11.get_include()],
    extra_compile_args=FLAGS,
    extra_link_args=["-pthread"],
    libraries=["dl"],
    language="c++",
    optional=True,  # without a compiler the install goes on, and decoding uses torch
)
setup(ext_modules=[engine], cmdclass={"build_ext": BuildEngine})
