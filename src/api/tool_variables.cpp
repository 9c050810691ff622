// The tool information interface: control and performance variables.
#include "api/tool.hpp"
#include "api/tool_state.hpp"
#include "datatype/datatype.hpp"
#include "tools/mpi_t/control.hpp"

namespace tutti::api {
namespace {

using tools::Meter;
using tools::performance_variables;

// MPI_T_PVAR_ALL_HANDLES stands for those that can be changed.
void change_meters(void* session, void* handle, void (*change)(Meter&)) {
  const ToolCall call;
  const auto& meters = *call->sessions.at(session);
  if (handle != kAllPvarHandles) return change(*meters.at(handle));
  for (const auto& entry : meters) {
    if (!entry.second->variable.is_level()) change(*entry.second);
  }
}

Meter& meter_at(const ToolCall& call, void* session, void* handle) { return *call->sessions.at(session)->at(handle); }

}  // namespace

void t_cvar_get_num(int& num_cvar) {
  const ToolCall call;
  num_cvar = static_cast<int>(all_settings().size());
}

void t_cvar_get_index(std::string_view name, int& cvar_index) {
  const ToolCall call;
  cvar_index = index_of_name(all_settings(), name);
}

void t_cvar_get_info(int cvar_index, std::string& name, int& verbosity, Datatype*& datatype, void*& enumtype,
                     std::string& desc, int& bind, int& scope) {
  const ToolCall call;
  const Setting& variable = row_at(all_settings(), cvar_index);
  name = variable.name;
  verbosity = mpi::kTVerbosityUserBasic;
  datatype = &predefined_type(tools::control_type(variable));
  enumtype = variable.kind == Setting::Kind::flag ? &flag_enumeration() : nullptr;
  desc = variable.help;
  bind = mpi::kTBindNoObject;
  scope = call->settings_are_fixed ? mpi::kTScopeReadonly : mpi::kTScopeAllEq;
}

void t_cvar_handle_alloc(int cvar_index, const BoundObject& /*obj_handle*/, void*& handle, int& count) {
  const ToolCall call;
  const Setting& variable = row_at(all_settings(), cvar_index);
  handle = call->controls.add(&variable);
  count = tools::control_count(variable);
}

void t_cvar_handle_free(void*& handle) {
  const ToolCall call;
  call->controls.take(handle);
  handle = nullptr;
}

void t_cvar_read(void* handle, void* buf) {
  const ToolCall call;
  tools::read_control(**call->controls.at(handle), required(buf, "buf"));
}

void t_cvar_write(void* handle, const void* buf) {
  const ToolCall call;
  tools::write_control(**call->controls.at(handle), required(buf, "buf"));
}

void t_pvar_get_num(int& num_pvar) {
  const ToolCall call;
  num_pvar = static_cast<int>(performance_variables().size());
}

void t_pvar_get_index(std::string_view name, int var_class, int& pvar_index) {
  const ToolCall call;
  const int index = index_of_name(performance_variables(), name);
  if (performance_variables()[index].variable_class != var_class) {
    fail(ErrorClass::t_invalid_name, "{} is of another class.", name);
  }
  pvar_index = index;
}

void t_pvar_get_info(int pvar_index, std::string& name, int& verbosity, int& var_class, Datatype*& datatype,
                     void*& /*enumtype*/, std::string& desc, int& bind, bool& readonly, bool& continuous,
                     bool& atomic) {
  const ToolCall call;
  const tools::PerformanceVariable& variable = row_at(performance_variables(), pvar_index);
  name = variable.name;
  verbosity = mpi::kTVerbosityUserBasic;
  var_class = variable.variable_class;
  datatype = &predefined_type(TypeId::mpi_unsigned_long_long);
  desc = variable.description;
  bind = mpi::kTBindNoObject;
  readonly = continuous = variable.is_level();
  atomic = !variable.is_level();
}

void t_pvar_session_create(void*& pe_session) {
  const ToolCall call;
  pe_session = call->sessions.add({});
}

void t_pvar_session_free(void*& pe_session) {
  const ToolCall call;
  call->sessions.take(pe_session);
  pe_session = nullptr;
}

void t_pvar_handle_alloc(void* pe_session, int pvar_index, const BoundObject& /*obj_handle*/, void*& handle,
                         int& count) {
  const ToolCall call;
  handle = call->sessions.at(pe_session)->add(Meter{row_at(performance_variables(), pvar_index)});
  count = 1;
}

void t_pvar_handle_free(void* pe_session, void*& handle) {
  const ToolCall call;
  call->sessions.at(pe_session)->take(handle);
  handle = nullptr;
}

void t_pvar_start(void* pe_session, void* handle) {
  change_meters(pe_session, handle, [](Meter& meter) { meter.set_running(true); });
}

void t_pvar_stop(void* pe_session, void* handle) {
  change_meters(pe_session, handle, [](Meter& meter) { meter.set_running(false); });
}

void t_pvar_reset(void* pe_session, void* handle) {
  change_meters(pe_session, handle, [](Meter& meter) { meter.exchange(0); });
}

void t_pvar_read(void* pe_session, void* handle, void* buf) {
  const ToolCall call;
  const Meter& meter = meter_at(call, pe_session, handle);
  *static_cast<unsigned long long*>(required(buf, "buf")) = meter.read();
}

void t_pvar_readreset(void* pe_session, void* handle, void* buf) {
  const ToolCall call;
  Meter& meter = meter_at(call, pe_session, handle);
  auto& value = *static_cast<unsigned long long*>(required(buf, "buf"));
  value = meter.exchange(0);
}

void t_pvar_write(void* pe_session, void* handle, const void* buf) {
  const ToolCall call;
  Meter& meter = meter_at(call, pe_session, handle);
  meter.exchange(static_cast<Count>(*static_cast<const unsigned long long*>(required(buf, "buf"))));
}

}  // namespace tutti::api
