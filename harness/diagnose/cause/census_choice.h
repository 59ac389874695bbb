// Which of a process's censuses speak of a growth.
#pragma once

#include "capture/capture.h"
#include "diagnose/cause/growth.h"
#include "diagnose/cause/holders.h"

namespace memslope {

enum class CensusChoice { any, with_wait, deep };

std::vector<const TakenCensus*> censuses_for(CensusChoice choice, const std::vector<TakenCensus>& taken,
                                             const Growth& growth, const Series& series,
                                             const Observation& observed);

// The last three, or none if they did not see enough of the growth. A warm-up may rise faster than it does.
std::vector<CensusPoint> points_for(const std::vector<const TakenCensus*>& censuses, const Growth& growth,
                                    const Series& series);

}  // namespace memslope
