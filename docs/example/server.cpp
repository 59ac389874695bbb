#include <memslope/step.h>

#include <deque>
#include <string>

int main(int count, char** words) {
  const bool evicts = count < 2 || std::string(words[1]) != "--never-evict";
  std::deque<std::string> responses;
  for (int request = 0; request < 500; ++request) {
    responses.emplace_back(4096, 'x');
    if (evicts && responses.size() > 10) responses.pop_front();
    memslope_step();
  }
}
