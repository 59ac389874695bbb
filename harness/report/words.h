// The words for the core's values. Every switch here is exhaustive, so a new value does not compile without
// its own.
#pragma once

#include "history/compare.h"
#include "record/record.h"

namespace memslope {

std::string words_for(Verdict verdict);
std::string words_for(Change change);
std::string words_for(Figure figure);
std::string words_for(Phase::Kind kind);
std::string words_for(Suspect::Kind kind);

// Tells verdicts apart at a quick poll, without colour.
std::string mark_for(Verdict verdict);

std::string meaning_of(Layer layer);

// "1 cell", "2 cells"
std::string counted(std::size_t count, const std::string& thing);

// "exited with status 1"
std::string words_for(const Ending& ending);
std::string words_for(const Obstacle& obstacle, const std::string& allocator);
std::string words_for(Caveat caveat, const Result& result);

// "8.16 KiB/step"
std::string format_slope(double slope, Unit unit, Axis axis);

// The same with its interval, or why there is none.
std::string describe_slope(const Series& series, Axis axis);
std::string describe_slope(const Interval& slope, Unit unit, Axis axis);

// A slope or an amount, as that figure is.
std::string format_figure(double value, Figure figure, Unit unit, Axis axis);

// For standard error; empty if there are none.
std::string note_on_dropped_variables(const Strings& dropped);

}  // namespace memslope
