// The parts of a manifest that bound a series.
#pragma once

#include "suite/case.h"
#include "suite/strict_table.h"

namespace memslope {

// A number, a size such as "2 KiB", or the factors of a product, such as a tensor's shape and 4.
double read_amount(const toml::node& node);

Condition read_condition(const toml::node& node, const Strings& keys);
Expectation read_expectation(const toml::node& node);

// The rows under `cpu` and `cuda`. A device whose list is empty is still there.
ExpectationsByDevice read_rows(const StrictTable& table);

// Replaces the symptom's settings, if the table has `shows` or `absent`.
void read_presence(const StrictTable& table, Symptom& symptom);

Symptom read_symptom(const StrictTable& table);

}  // namespace memslope
