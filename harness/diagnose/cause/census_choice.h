// Which of a process's censuses speak of a growth.
#pragma once

#include "capture/capture.h"
#include "diagnose/cause/growth.h"
#include "diagnose/cause/holders.h"

namespace memslope {

// A census that falls inside a call may reach the same objects by a shorter path, through its arguments. So
// one of the last three may be left out, though never the latest.
enum class CensusChoice { any, with_wait, without_second_last, without_third_last, deep };

std::vector<const TakenCensus*> censuses_for(CensusChoice choice, const std::vector<TakenCensus>& taken,
                                             const Growth& growth, const Series& series,
                                             const Observation& observed);

// The last three, or none if they did not see enough of the growth. A warm-up may rise faster than it does.
std::vector<CensusPoint> points_for(const std::vector<const TakenCensus*>& censuses, const Growth& growth,
                                    const Series& series);

}  // namespace memslope
