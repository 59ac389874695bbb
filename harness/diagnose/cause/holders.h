// From one process's censuses to the paths that keep its growth.
#pragma once

#include "capture/census.h"
#include "diagnose/rules.h"

namespace memslope {

struct CensusPoint {
  double x = 0;
  RetentionNode top;
  double risen = 0;  // by how much the layer rose since the census before
};

// A holder, and the shares of the growth that it keeps in each way.
struct Holding {
  Holder holder;
  std::map<Cause, double> shares;
};

struct Account {
  std::vector<Holding> holdings;
  std::vector<Holder> suspects;  // whose objects multiply, and may own more than can be weighed
  double visible_share = 0;      // of all Python's objects together
};

// What a census weighs of a layer; nothing if it is no layer that objects hold.
Measures measures_of(Layer layer);

// It takes two or three censuses. A path counts only if it rose between each and the next, so that no
// temporary does.
Account account_for(Layer layer, const std::vector<CensusPoint>& censuses, bool deep, Rules rules = {});

// The variables of one census that weigh at least that much, in no order. One stands for its parts, unless
// one of those has most of its weight.
std::vector<Holder> largest_variables(const RetentionNode& top, const Measures& measures, double least);

// The tensors and arrays at and beneath a place, those with the most elements first.
std::vector<HeldTensors> tensors_in(const RetentionNode& place);

}  // namespace memslope
