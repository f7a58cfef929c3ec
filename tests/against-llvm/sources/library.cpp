// C++ with exceptions, virtual calls and enough of the standard library to make large IR.

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <regex>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

struct Node {
  virtual ~Node() = default;
  virtual double value() const = 0;
};

struct Number final : Node {
  double number;
  explicit Number(double number) : number(number) {}
  double value() const override { return number; }
};

struct Named : virtual Node {
  std::function<double()> lookup;
  double value() const override { return lookup(); }
};

using Token = std::variant<double, std::string>;

std::vector<Token> split(const std::string &text) {
  static const std::regex word("[a-z]+|[0-9.]+");
  std::vector<Token> tokens;
  for (std::sregex_iterator it(text.begin(), text.end(), word), end; it != end; ++it) {
    try {
      tokens.emplace_back(std::stod(it->str()));
    } catch (const std::invalid_argument &) {
      tokens.emplace_back(it->str());
    }
  }
  return tokens;
}

double largest(const std::string &text, const std::map<std::string, double> &variables) try {
  std::vector<std::shared_ptr<Node>> nodes;
  for (const Token &token : split(text)) {
    if (auto *number = std::get_if<double>(&token)) {
      nodes.push_back(std::make_shared<Number>(*number));
    } else {
      auto named = std::make_shared<Named>();
      named->lookup = [&variables, token] { return variables.at(std::get<std::string>(token)); };
      nodes.push_back(named);
    }
  }
  std::sort(nodes.begin(), nodes.end(), [](auto &a, auto &b) { return a->value() > b->value(); });
  if (!dynamic_cast<Number *>(nodes.at(0).get())) throw std::domain_error("not a number");
  return nodes[0]->value();
} catch (const std::out_of_range &) {
  return 0;
} catch (...) {
  throw;
}
