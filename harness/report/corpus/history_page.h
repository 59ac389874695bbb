#pragma once

#include "history/history.h"

namespace memslope {

enum class HistoryFormat { text, md, html, json };

std::string render(const History& history, HistoryFormat format);

}  // namespace memslope
