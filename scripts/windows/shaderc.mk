# Cross-compiles shaderc and glslang without SPIRV-Tools, which synclab never calls and which is most of their build.
#
#     make --directory OUT --file shaderc.mk SOURCE=<the shaderc-sys crate>/build
MAKEFLAGS += --no-builtin-rules
HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
GLSLANG := $(SOURCE)/glslang
SHADERC := $(SOURCE)/shaderc

CXX := x86_64-w64-mingw32-g++-posix
CXXFLAGS := -std=c++17 -O1 -DNDEBUG -fno-rtti -fno-exceptions -DENABLE_HLSL -DENABLE_SPIRV -DENABLE_OPT=0 \
    $(addprefix -isystem ,. $(GLSLANG) $(SHADERC)/libshaderc/include $(SHADERC)/libshaderc_util/include \
        $(SOURCE)/spirv-tools/include $(SOURCE)/spirv-headers/include)
SOURCES := $(wildcard $(patsubst %,$(GLSLANG)/glslang/%/*.cpp, \
        MachineIndependent MachineIndependent/preprocessor GenericCodeGen HLSL OSDependent/Windows)) \
    $(patsubst %,$(GLSLANG)/SPIRV/%.cpp,GlslangToSpv InReadableOrder Logger SpvBuilder SpvPostProcess) \
    $(patsubst %,$(SHADERC)/libshaderc_util/src/%.cc,compiler io_shaderc message resources shader_stage version_profile) \
    $(SHADERC)/libshaderc/src/shaderc.cc $(HERE)no_spirv_tools.cc
VPATH := $(sort $(dir $(SOURCES)))
OBJECTS := $(addsuffix .o,$(notdir $(SOURCES)))

libshaderc_combined.a: $(OBJECTS)
	x86_64-w64-mingw32-ar rcs $@ $^

$(OBJECTS): %.o: % | glslang/build_info.h
	$(CXX) $(CXXFLAGS) -w -c $< -o $@

glslang/build_info.h:
	mkdir -p glslang && python3 $(GLSLANG)/build_info.py $(GLSLANG) -i $(GLSLANG)/build_info.h.tmpl -o $@

.PHONY: lint
lint:
	c++ $(CXXFLAGS) -fsyntax-only -Wall -Wextra -Werror $(HERE)*.cc
