#pragma once

#include "suite/cell_runner.h"

namespace memslope {

// Runs a case's repro.py under `watch`, and expects of it what the C++ port's reported variant shows.
void test_python_port(const CellRunner& runner, const Job& reported);

// Runs `repro.py as_written`, and expects of it what the manifest's [reproducer] says.
void test_python_as_written(const Case& each);

}  // namespace memslope
