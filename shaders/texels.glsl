// Where a config's image keeps its frame tag, which depends on its format: see `TagPlace` in src/gpu/formats.rs.
// A texel that keeps it in its colour has an alpha of 1, so that a blend by alpha replaces it.

vec4 with_tag_in_alpha(vec3 color, uint tag, bool is_signed) {
    return vec4(color, float(tag) / 255.0);
}

vec4 with_tag_in_red(vec3 color, uint tag, bool is_signed) {
    return vec4(float(tag) / 255.0, color.gb, 1.0);
}

// A signed byte holds the tag's bits only as a negative number.
ivec4 with_tag_in_integer(vec3 color, uint tag, bool is_signed) {
    return ivec4(is_signed ? bitfieldExtract(int(tag), 0, 8) : int(tag), 0, 0, 0);
}

vec4 with_tag_in_nibbles(vec3 color, uint tag, bool is_signed) {
    return vec4(tag & 15u, tag >> 4, color.b, 1.0);
}

vec4 with_tag_in_nowhere(vec3 color, uint tag, bool is_signed) {
    return with_tag_in_alpha(color, tag, is_signed);
}

// Coarse enough for 16 bits, and for the rasterizer to write it, so that no shader has to.
float depth_of_tag(uint tag) {
    return (float(tag) + 0.5) / 512.0;
}

uint tag_in_alpha(vec4 texel) {
    return tag_in(texel);
}

uint tag_in_red(vec4 texel) {
    return tag_in(texel.rrrr);
}

uint tag_in_integer(vec4 texel) {
    return uint(int(texel.r)) & 255u;
}

uint tag_in_nibbles(vec4 texel) {
    uvec2 nibbles = uvec2(clamp(texel.rg, 0.0, 15.0) + 0.5);
    return nibbles.y << 4 | nibbles.x;
}

// Cleared and poisoned depth lies far beyond any tag's.
uint tag_in_depth(vec4 texel) {
    return texel.r < 0.5 ? uint(max(texel.r, 0.0) * 512.0) : 0u;
}

uint tag_in_nowhere(vec4 texel) {
    return 0u;
}
