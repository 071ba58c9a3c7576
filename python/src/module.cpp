// The public library as `qpn._core`. The classes that users see, with their documentation, are in python/qpn.

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <bit>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <variant>

#include "calls.hpp"
#include "qpn/builder.hpp"
#include "qpn/function.hpp"
#include "qpn/model.hpp"
#include "qpn/workspace.hpp"

namespace qpn::python {
namespace {

using Complex = std::complex<double>;
using Path = std::filesystem::path;
using Text = const std::string&;
using Texts = std::vector<std::string>;
using TextMap = std::map<std::string, std::string>;
template <class Number>
using Given = nb::ndarray<const Number, nb::c_contig, nb::device::cpu>;
using Variables = std::vector<std::pair<std::string, Texts>>;
using Systems = std::vector<std::pair<std::string, std::size_t>>;

/// A read-only array over memory that `owner` keeps alive.
template <class Number>
auto shared_array(const Number* first, std::size_t count, nb::handle owner) {
  static const Number none{};
  return nb::ndarray<nb::numpy, const Number, nb::ndim<1>>(count > 0 ? first : &none, {count}, owner);
}

nb::dict members_of(const Data::Members& members);

nb::object object_of(const Data& data) {
  return std::visit(
      []<class Kind>(const Kind& content) -> nb::object {
        if constexpr (std::is_same_v<Kind, std::monostate>) {
          return nb::none();
        } else if constexpr (std::is_same_v<Kind, std::string>) {
          return text(content);
        } else if constexpr (std::is_same_v<Kind, Data::Members>) {
          return members_of(content);
        } else if constexpr (std::is_same_v<Kind, Data::List>) {
          nb::list items;
          for (const auto& item : content) items.append(object_of(item));
          return nb::object(std::move(items));
        } else {
          return nb::cast(content);
        }
      },
      data.content);
}

nb::dict members_of(const Data::Members& members) {
  nb::dict all;
  for (const auto& member : members) all[text(member.name)] = object_of(member.data);
  return all;
}

template <class Range>
Variables variables_of(const Range& variables) {
  Variables all;
  for (const auto& variable : variables) all.emplace_back(variable.name, variable.labels);
  return all;
}

FactorScope scope_from(const Variables& variables, const Systems& systems) {
  FactorScope scope;
  for (const auto& [name, labels] : variables) scope.variables.push_back({name, labels});
  for (const auto& [name, dimension] : systems) scope.systems.push_back({name, dimension});
  return scope;
}

void bind_answers(nb::module_& module) {
  nb::class_<Answer>(module, "Answer")
      .def("kind", [](const Answer& self) { return static_cast<int>(self.kind()); })
      .def("query", [](const Answer& self) { return text(self.query()); })
      .def("variables", [](const Answer& self) { return variables_of(self.names); })
      .def("marginal_slices",
           [](const Answer& self) {
             nb::dict slices;
             std::size_t end = 0;
             for (const auto& [name, labels] : self.names) {
               slices[text(name)] = nb::slice(end, end + labels.size());
               end += labels.size();
             }
             return slices;
           })
      .def("qubits", &Answer::qubits)
      .def("log_evidence", [](const Answer& self) { return self.log_evidence; })
      .def("sweep", [](const Answer& self) { return members_of(self.sweep()); })
      .def("extras", [](const Answer& self) { return members_of(self.extras()); })
      .def("is_array", &Answer::is_array)
      .def("shape", &Answer::shape)
      .def("numbers",
           [](nb::pointer_and_handle<Answer> self) {
             const auto numbers = self.p->numbers();
             if (!self.p->is_complex()) return nb::cast(shared_array(numbers.data(), numbers.size(), self.h));
             return nb::cast(
                 shared_array(reinterpret_cast<const Complex*>(numbers.data()), numbers.size() / 2, self.h));
           })
      .def("positions",
           [](nb::pointer_and_handle<Answer> self) {
             return shared_array(self.p->positions().data(), self.p->positions().size(), self.h);
           })
      .def("assignment_count", [](const Answer& self) { return self.assignments.size(); })
      .def("lone_number",
           [](const Answer& self) {
             return self.numbers().size() == 1 ? std::optional(self.numbers()[0]) : std::nullopt;
           })
      .def("log_number",
           [](const Answer& self, std::size_t row) {
             return released([&](auto&) { return self.log_number(row); });
           })
      .def("item", [](const Answer& self, std::size_t row) {
        return object_of(released([&](auto&) { return self.item(row); }));
      });
  module.def("formatted", [](const std::vector<Answer>& answers, Text format) {
    const auto bytes = released([&](auto&) { return formatted(answers, format); });
    return nb::bytes(bytes.data(), bytes.size());
  });
}

/// Numbers the objects of a column by identity, and gives each once. Frames mostly share one object for each
/// label, and comparing addresses is many times faster than hashing texts.
nb::tuple distinct_objects(nb::handle array) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0)
    throw nb::python_error();
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> releasing(&view, PyBuffer_Release);
  if (view.format != std::string_view("O")) throw nb::type_error("this is no array of objects");
  const std::span cells(static_cast<PyObject* const*>(view.buf),
                        static_cast<std::size_t>(view.len / view.itemsize));
  std::vector<std::int32_t> codes;
  codes.reserve(cells.size());
  nb::list objects;
  // An object that loses its place here is merely listed again.
  std::array<std::pair<PyObject*, std::int32_t>, 1024> recent{};
  for (PyObject* const given : cells) {
    const nb::handle cell(given != nullptr ? given : Py_None);
    auto& [object, code] = recent[(std::bit_cast<std::uintptr_t>(cell.ptr()) * 0x9E3779B97F4A7C15U) >> 54U];
    if (std::exchange(object, cell.ptr()) != cell.ptr()) {
      code = static_cast<std::int32_t>(objects.size());
      objects.append(cell);
    }
    codes.push_back(code);
  }
  return nb::make_tuple(nb::bytes(codes.data(), codes.size() * sizeof codes[0]), objects);
}

void bind_records(nb::module_& module) {
  nb::class_<Records>(module, "Records")
      .def("__init__", [](Records* self, const Path& path) { new (self) Records{path}; })
      .def("add", [](Records& self, Text heading, Texts texts, const Given<std::int32_t>& codes) {
        self.columns.push_back(
            {heading, std::move(texts), std::vector(codes.data(), codes.data() + codes.size())});
      });
  module.def("distinct_objects", distinct_objects);
}

/// Runs `step(take, context)`. Answers that it gave before an error or Ctrl-C are handed over too.
template <class Step>
void gather_answers(nb::list& into, const Step& step) {
  std::vector<Answer> answers;
  const std::function<void(Answer)> take = [&](Answer answer) { answers.push_back(std::move(answer)); };
  std::exception_ptr failure;
  try {
    released([&](auto& context) { step(take, context); });
  } catch (const nb::python_error&) {
    failure = std::current_exception();
  }
  for (auto& answer : answers) into.append(std::move(answer));
  if (failure) std::rethrow_exception(failure);
}

void bind_models(nb::module_& module) {
  nb::class_<NetArgument>(module, "Argument")
      .def(nb::init<const Net&>())
      .def(nb::init<Text>())
      .def_static("list",
                  [](const std::vector<NetArgument>& items) {
                    return released([&](auto&) { return NetArgument::list(items); });
                  })
      .def_static("array", [](const Given<Complex>& numbers) {
        const std::vector<std::size_t> shape(numbers.shape_ptr(), numbers.shape_ptr() + numbers.ndim());
        return released([&](auto&) { return NetArgument::array(shape, {numbers.data(), numbers.size()}); });
      });

  nb::class_<Net>(module, "Net")
      .def("title", [](const Net& self) { return text(self.title()); })
      .def("sequent", [](const Net& self, std::size_t longest) { return text(self.sequent(longest)); })
      .def("query",
           [](const Net& self, Text query) {
             return released([&](auto& context) { return self.query(query, context); });
           })
      .def("explain",
           [](const Net& self, Text query) {
             Texts lines;
             released([&](Context& context) {
               context.explain = [&](Text line) { lines.push_back(line); };
               self.check(query, context);
             });
             return lines;
           })
      .def("semantics",
           [](const Net& self) { return released([&](auto& context) { return self.semantics(context); }); })
      .def("emit",
           [](const Net& self, Text stage, Text format) {
             return text(released([&](auto& context) { return self.emit(stage, format, context); }));
           })
      .def("score",
           [](const Net& self, const Records& records, Text query) {
             return released([&](const Context& context) { return self.score(records, query, context); });
           })
      .def(
          "fit",
          [](const Net& self, const Records& records, double prior, std::size_t restarts,
             std::optional<double> seconds) {
            auto fit = released([&](auto& context) {
              return self.fit(records, {prior, restarts, seconds}, context);
            });
            return std::pair(std::move(fit.net), std::move(fit.answer));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("save", [](const Net& self, const Path& path) {
        released([&](auto& context) { self.save(path, context); });
      });

  nb::class_<Model>(module, "Model")
      .def_static(
          "load",
          [](const Path& path, const TextMap& files, const TextMap& constants, Text noise,
             std::optional<std::uint64_t> seed, unsigned threads, std::size_t memory) {
            const ModelOptions options{.constants = constants,
                                       .noise = noise,
                                       .seed = seed,
                                       .threads = threads,
                                       .memory = memory,
                                       .files = files,
                                       .on_problem = Call::note};
            return released([&](auto& context) { return Model::load(path, options, context); });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("net",
           [](const Model& self, Text name, const std::vector<NetArgument>& arguments) {
             return released([&](auto& context) { return self.net(name, arguments, context); });
           })
      .def("run",
           [](const Model& self, nb::list into) {
             gather_answers(into, [&](const auto& take, const Context& context) { self.run(take, context); });
           })
      .def("evaluate",
           [](const Model& self, Text expression) {
             return released([&](auto& context) { return self.evaluate(expression, context); });
           })
      .def("function", [](const Model& self, Text expression, Text net, const std::vector<NetArgument>& start,
                          const std::map<std::string, NetArgument>& fixed) {
        return released([&](auto& context) { return self.function(expression, net, start, fixed, context); });
      });

  nb::class_<Workspace>(module, "Workspace")
      .def("__init__", [](Workspace* self) { new (self) Workspace({.on_problem = Call::note}); })
      .def("model",
           [](Workspace& self) { return released([&](auto& context) { return self.model(context); }); })
      .def("enter", [](Workspace& self, Text entry, nb::list into) {
        gather_answers(into,
                       [&](const auto& take, const Context& context) { self.enter(entry, take, context); });
      });
}

void bind_functions(nb::module_& module) {
  using Written = nb::ndarray<double, nb::c_contig, nb::device::cpu>;
  const auto span_of = [](const auto& array) { return std::span(array.data(), array.size()); };
  nb::class_<PreparedFunction>(module, "Function")
      .def("answer",
           [=](const PreparedFunction& self, const Given<double>& point) {
             return released([&](auto& context) { return self.answer(span_of(point), context); });
           })
      .def("value_and_gradient",
           [=](const PreparedFunction& self, const Given<double>& point, const Written& gradient) {
             return released([&](auto& context) {
               return self.value_and_gradient(span_of(point), span_of(gradient), context);
             });
           })
      .def("pull_back", [=](const PreparedFunction& self, const Given<double>& point,
                            const Given<double>& weights, const Written& gradient) {
        released([&](auto& context) {
          self.pull_back(span_of(point), span_of(weights), span_of(gradient), context);
        });
      });
}

/// A builder has no lock of its own, so its steps keep the GIL.
template <class Step>
void building(const Step& step) {
  Call call;
  try {
    step();
  } catch (const std::exception&) {
    call.finish(std::current_exception());
  }
}

void bind_matrices(nb::module_& module) {
  using Matrix = Eigen::MatrixXcd;
  using Matrices = std::vector<Matrix>;
  nb::class_<QFactor>(module, "QFactor")
      .def_static("make",
                  [](const Variables& variables, const Systems& systems, const Matrices& matrices) {
                    return released([&](auto&) { return QFactor(scope_from(variables, systems), matrices); });
                  })
      .def("variables", [](const QFactor& self) { return variables_of(self.scope().variables); })
      .def("systems",
           [](const QFactor& self) {
             Systems all;
             for (const auto& system : self.scope().systems) all.emplace_back(system.name, system.dimension);
             return all;
           })
      .def("entries",
           [](nb::pointer_and_handle<QFactor> self) {
             return shared_array(self.p->entries().data(), self.p->entries().size(), self.h);
           })
      .def("product",
           [](const QFactor& self, const QFactor& other) {
             return released([&](auto&) { return product(self, other); });
           })
      .def("sum_out",
           [](const QFactor& self, const Texts& names) {
             return released([&](auto&) { return sum_out(self, names); });
           })
      .def("answer",
           [](const QFactor& self) { return released([&](auto&) { return answer_of(self, "QFactor"); }); });

  nb::class_<Builder>(module, "Builder")
      .def_static("make",
                  [](Text title, const Variables& variables, const Systems& systems) {
                    return released([&](auto&) { return Builder(title, scope_from(variables, systems)); });
                  })
      .def("cpt",
           [](Builder& self, Text name, const Texts& labels, const Texts& parents,
              const Eigen::MatrixXd& rows) { building([&] {
                                               self.cpt({name, labels}, parents, rows);
                                             }); })
      .def("state",
           [](Builder& self, const Systems& systems, const Matrix& matrix) {
             building([&] { self.state(scope_from({}, systems).systems, matrix); });
           })
      .def("unitary", [](Builder& self, const Texts& systems,
                         const Matrix& matrix) { building([&] { self.unitary(systems, matrix); }); })
      .def("channel", [](Builder& self, const Texts& systems,
                         const Matrices& operators) { building([&] { self.channel(systems, operators); }); })
      .def("measure",
           [](Builder& self, Text name, const Texts& labels, const Texts& systems, const Matrices& effects) {
             building([&] { self.measure({name, labels}, systems, effects); });
           })
      .def("call", [](Builder& self, const Net& net, const Texts& inputs,
                      const Texts& outputs) { building([&] { self.call(net, inputs, outputs); }); })
      .def("discard", [](Builder& self, Text name) { building([&] { self.discard(name); }); })
      .def("finish", [](const Builder& self, const Texts& outputs) {
        std::optional<Net> net;
        building([&] { net = self.finish(outputs, {.on_problem = Call::note}); });
        return std::move(net).value();
      });
}

}  // namespace
}  // namespace qpn::python

NB_MODULE(_core, module) {
  // Notebooks and frameworks hold objects until the process ends, which is no leak of ours.
  nanobind::set_leak_warnings(false);
  qpn::python::bind_answers(module);
  qpn::python::bind_records(module);
  qpn::python::bind_models(module);
  qpn::python::bind_functions(module);
  qpn::python::bind_matrices(module);
}
