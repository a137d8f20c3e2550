// Stands in for SPIRV-Tools, which is most of shaderc's build time: synclab never optimizes or (dis)assembles.
#include "libshaderc_util/spirv_tools_wrapper.h"

namespace shaderc_util {
using Env = Compiler::TargetEnv;
using Version = Compiler::TargetEnvVersion;
static bool absent(std::string* errors) {
  *errors = "this shaderc was built without SPIRV-Tools";
  return false;
}
bool SpirvToolsAssemble(Env, Version, const string_piece, spv_binary*, std::string* e) { return absent(e); }
bool SpirvToolsDisassemble(Env, Version, const std::vector<uint32_t>&, std::string* e) { return absent(e); }
bool SpirvToolsOptimize(Env, Version, const std::vector<PassId>&, spvtools::OptimizerOptions&,
                        std::vector<uint32_t>*, std::string* e) { return absent(e); }
}  // namespace shaderc_util

void spvBinaryDestroy(spv_binary) {}
spv_optimizer_options spvOptimizerOptionsCreate() { return nullptr; }
void spvOptimizerOptionsDestroy(spv_optimizer_options) {}
void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options, bool) {}
void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options, uint32_t) {}
