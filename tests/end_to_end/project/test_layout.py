"""The build holds each folder to the folders that it declares."""

import pytest

from product import ROOT, run


@pytest.mark.parametrize("include, accepted", [
    ('"analyzer/model/run.hpp"', True), ('"analyzer/views/render.hpp"', True), ("<fmt/format.h>", True),
    ('"analyzer/report/report.hpp"', False), ("<analyzer/report/report.hpp>", False),
    ('"../report/report.hpp"', False), ('"analyzer/model/../report/report.hpp"', False)])
def test_an_include_from_an_undeclared_folder_stops_the_build(include, accepted, tmp_path):
    folder = tmp_path / "analyzer/views"
    folder.mkdir(parents=True)
    (folder / "new.hpp").write_text(f"#pragma once\n#include {include}\n")
    done = run("cmake", "-DFOLDER=analyzer/views", "-DUSES=analyzer/model", "-DSTAMP=checked", "-P",
               ROOT / "cmake/CheckIncludes.cmake", cwd=tmp_path, status=0 if accepted else 1)
    assert accepted or "new.hpp" in done.stderr
