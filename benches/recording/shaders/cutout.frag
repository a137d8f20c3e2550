#version 450
#extension GL_GOOGLE_include_directive : require
#include "material.glsl"

void main() {
    if (albedo().a < 0.05) discard;
}
