// Integer hashes and value noise.

uint hash(uint x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

// From 0 up to 1.
float unit(uint bits) {
    return float(bits >> 8) / 16777216.0;
}

float next_unit(inout uint state) {
    state = hash(state + 0x9e3779b9u);
    return unit(state);
}

// Bell-shaped, with a standard deviation of 1.
float next_normal(inout uint state) {
    state = hash(state + 0x9e3779b9u);
    return (dot(unpackUnorm4x8(state), vec4(1.0)) - 2.0) * 1.73;
}

vec3 next_normals(inout uint state) {
    float x = next_normal(state);
    float y = next_normal(state);
    return vec3(x, y, next_normal(state));
}

float noise(vec2 point) {
    uvec2 cell = uvec2(ivec2(floor(point)));
    vec2 blend = smoothstep(0.0, 1.0, fract(point));
    uvec4 corners = (cell.x + uvec4(0, 1, 0, 1)) * 0x27d4eb2du ^ (cell.y + uvec4(0, 0, 1, 1)) * 0x9e3779b1u;
    vec4 values = vec4((corners ^ corners >> 15) * 0x846ca68bu >> 8) / 16777216.0;
    vec2 rows = mix(values.xz, values.yw, blend.x);
    return mix(rows.x, rows.y, blend.y);
}
