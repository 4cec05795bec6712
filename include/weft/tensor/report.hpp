#pragma once

#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>

#include "weft/tensor/program.hpp"

/// A program in words, which are the same on every rank.
namespace weft::detail::tensor {

class Report {
 public:
  Report(const EinsumEquation& equation, const Program& program)
      : equation_(equation),
        path_(program.problem.path),
        outline_(program.outline),
        network_(outline_.network),
        schedule_(program.schedule) {}

  WEFT_COLD std::string text() const {
    std::ostringstream out;
    out.precision(3);
    out << equation_ << ": " << schedule_.flops << " flops, " << static_cast<std::int64_t>(schedule_.workspace)
        << " bytes of workspace, " << static_cast<std::int64_t>(schedule_.bytes_sent) << " bytes between ranks\n";
    if (!path_.empty()) {
      out << "  path:";
      for (const auto& [first, second] : path_) out << " (" << first << ", " << second << ")";
      out << '\n';
    }
    if (schedule_.slices > 1) {
      out << "  " << schedule_.slices << " slices, each with";
      for (const SlicedLabel& each : schedule_.sliced) {
        out << (&each == schedule_.sliced.data() ? " " : ", ") << each.length << " of " << network_.names[each.label];
      }
      out << '\n';
    }
    int step = -1;
    for (const Task& task : schedule_.tasks) {
      if (std::exchange(step, task.step) != task.step) out << "  " << of(outline_.steps[step], step) << '\n';
      out << "    " << of(task) << (task.when == Task::When::once && schedule_.slices > 1 ? ", once\n" : "\n");
    }
    return out.str();
  }

 private:
  std::string labels_of(int holding) const {
    LabelList labels;
    for (const Part& part : schedule_.holdings[holding].axes) labels.push_back(part.label);
    return network_.text(labels);
  }

  std::string of(const Step& step, int index) const {
    if (step.inputs.empty()) return join({"operand ", index});
    std::string text;
    for (const Input& input : step.inputs)
      text += (text.empty() ? "" : ",") + network_.text(outline_.steps[input.value].labels);
    text += "->" + network_.text(step.labels);
    for (std::size_t a = 0; a < step.work.labels.size(); ++a) {
      text += join({a == 0 ? ", with " : " and ", network_.names[step.work.labels[a]], " in ",
                    step.work.grid.axes[a].parts, " parts"});
    }
    return step.work.grid.copies > 1 ? text + join({", on ", step.work.grid.copies, " sets of ranks alike"}) : text;
  }

  std::string of(const Task& task) const {
    const std::string a = labels_of(task.a), c = labels_of(task.c);
    if (task.kind == Task::Kind::move)
      return join({"moves ", a, ", ", static_cast<std::int64_t>(task.bytes_sent), " bytes"});
    if (task.kind == Task::Kind::product) {
      std::string text = join({"multiplies ", a, " by ", labels_of(task.b), " into ", c, " as matrices"});
      const auto& [loops, batch, rows, cols, depth] = task.gemm;
      for (const auto& [name, run] :
           {std::pair("rows", &rows), {"columns", &cols}, {"depth", &depth}, {"batch", &batch}, {"loop", &loops}}) {
        if (!run->empty()) text += join({", ", name, " ", network_.text(*run)});
      }
      return text;
    }
    if (task.b >= 0) return join({"multiplies ", a, " by ", labels_of(task.b), " into ", c, " in tiles"});
    return join({task.flops > 0 ? "sums " : "copies ", a, " into ", c});
  }

  const EinsumEquation& equation_;
  const EinsumPath& path_;
  const Outline& outline_;
  const Network& network_;
  const Schedule& schedule_;
};

}  // namespace weft::detail::tensor
