"""Real codes from Debian. Each function writes a small input into `folder`, and gives the command."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from itertools import product
from pathlib import Path

from .product import EXAMPLES, Unavailable

WATER = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spc.itp"
[ system ]
water
[ molecules ]
SOL {molecules}
"""
OPENFOAM = "/usr/share/openfoam"
DECOMPOSITION = """FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2; method simple; coeffs { n ($numberOfSubdomains 1 1); }
"""
CP2K_WATER = """&GLOBAL\nPROJECT water\nRUN_TYPE ENERGY\n&END\n&FORCE_EVAL\n&DFT
BASIS_SET_FILE_NAME GTH_BASIS_SETS\nPOTENTIAL_FILE_NAME GTH_POTENTIALS
&SCF\nSCF_GUESS RESTART\nEPS_SCF 1e-6\n&END\n&XC\n&XC_FUNCTIONAL PADE\n&END\n&END\n&END
&SUBSYS\n&CELL\nABC 10 10 10\n&END\n&COORD\nO 0 0 0\nH {distance} 0.59 0\nH -{distance} 0.59 0\n&END
&KIND H\nBASIS_SET DZVP-GTH\nPOTENTIAL GTH-PADE-q1\n&END
&KIND O\nBASIS_SET DZVP-GTH\nPOTENTIAL GTH-PADE-q6\n&END\n&END\n&END
"""


def require(program: str) -> str:
    if not shutil.which(program):
        raise Unavailable(f"{program} is not installed")
    return program


def lammps(_folder: Path, **variables: str) -> list[str]:
    words = [word for variable in variables.items() for word in ("-var", *variable)]
    return [require("lmp"), "-log", "none", "-in", str(EXAMPLES / "programs" / "liquid.lammps"), *words]


def espresso(folder: Path, cells: str = "1", points: str = "4") -> list[str]:
    """Silicon, in cells^3 cells of two atoms, on a mesh of points^3."""
    size = int(cells)
    atoms = [" ".join(str((at + shift) / size) for at in cell)
             for cell in product(range(size), repeat=3) for shift in (0, 0.25)]
    (folder / "silicon.in").write_text("\n".join([
        "&control pseudo_dir='/usr/share/espresso/pseudo', disk_io='none' /",
        f"&system ibrav=2, celldm(1)={10.2 * size}, nat={len(atoms)}, ntyp=1, ecutwfc=18 /", "&electrons /",
        "ATOMIC_SPECIES", "Si 28.086 Si.pz-vbc.UPF", "ATOMIC_POSITIONS crystal",
        *(f"Si {at}" for at in atoms), "K_POINTS automatic", f"{points} {points} {points} 1 1 1", ""]))
    return [require("pw.x"), "-in", "silicon.in"]


def gromacs(folder: Path, boxes: str = "2", steps: str = "200") -> list[str]:
    """Water, in boxes^3 boxes of 216 molecules."""
    (folder / "topol.top").write_text(WATER.format(molecules=216 * int(boxes)**3))
    (folder / "grompp.mdp").write_text(f"nsteps = {steps}\ncoulombtype = PME\n")
    box = "/usr/share/gromacs/top/spc216.gro"
    for tool in (["genconf", "-f", box, "-nbox", boxes, boxes, boxes, "-o", "conf.gro"], ["grompp"]):
        subprocess.run([require("gmx"), *tool], cwd=folder, check=True, capture_output=True)
    return [require("gmx_mpi"), "mdrun", "-reprod", "-nobackup", "-ntomp", "1"]


def nwchem(folder: Path, molecules: str = "3") -> list[str]:
    """The density functional energy of a row of water molecules."""
    atoms = [f"{element} {3 * index + x} {y} 0" for index in range(int(molecules))
             for element, x, y in (("O", 0, 0), ("H", 0.76, 0.59), ("H", -0.76, 0.59))]
    (folder / "water.nw").write_text("\n".join([
        "start water", "geometry noautosym noautoz", *atoms, "end", "basis", "* library cc-pvdz", "end",
        "dft", "xc b3lyp", "end", "task dft gradient", ""]))
    return [require("nwchem.openmpi"), "water.nw"]


def openfoam(folder: Path, cells: str = "100") -> list[str]:
    """Flow in a cavity of cells^2 cells, in 100 steps, for two ranks."""
    settings = os.environ | {"WM_PROJECT_DIR": OPENFOAM}
    require("icoFoam")
    shutil.copytree("/usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity", folder,
                    dirs_exist_ok=True)
    control, mesh = folder / "system/controlDict", folder / "system/blockMeshDict"
    mesh.write_text(mesh.read_text().replace("(20 20 1)", f"({cells} {cells} 1)"))
    step = 0.05 / int(cells)
    controls = dict(startFrom="latestTime", endTime=100 * step, deltaT=step, writeInterval=50)
    for name, value in controls.items():
        control.write_text(re.sub(f"(?m)^{name} .*", f"{name} {value};", control.read_text()))
    (folder / "system/decomposeParDict").write_text(DECOMPOSITION)
    for tool in ("blockMesh", "decomposePar"):
        subprocess.run([tool], cwd=folder, env=settings, check=True, capture_output=True)
    return ["env", f"WM_PROJECT_DIR={OPENFOAM}", "icoFoam", "-parallel"]


def cp2k(folder: Path, distance: str = "0.76") -> list[str]:
    """The energy of a water molecule. It resumes from a restart file, if there is one."""
    (folder / "water.inp").write_text(CP2K_WATER.format(distance=distance))
    return [require("cp2k.popt"), "-i", "water.inp"]


def fenicsx(_folder: Path, cells: str = "400") -> list[str]:
    """Poisson's equation on cells^2 squares."""
    if not importlib.util.find_spec("dolfinx"):
        raise Unavailable("python3-dolfinx is not installed")
    return [sys.executable, str(EXAMPLES / "programs" / "poisson.py"), cells]


def command_for(name: str, options: list[str], folder: Path) -> list[str] | None:
    """`options` are NAME=VALUE. None if `name` is no real code."""
    values = dict(option.split("=") for option in options)
    codes: dict[str, Callable[..., list[str]]] = {
        "lammps": lammps, "espresso": espresso, "gromacs": gromacs, "nwchem": nwchem, "openfoam": openfoam,
        "cp2k": cp2k, "fenicsx": fenicsx}
    return codes[name](folder, **values) if name in codes else None
