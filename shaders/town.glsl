// What the deferred scene's passes agree on: the sun, the cascades and how depth is stored.

const uint PLOTS = 40u;
const float PLOT_SIZE = 0.2;
const float NEAR = 0.05;
const int CASCADES = 4;

vec3 sun_direction() {
    float angle = 3.9 + float(frame.step % 8192u) * (TAU / 8192.0);
    return normalize(vec3(cos(angle), 0.42, sin(angle)));
}

float cascade_radius(uint cascade) {
    return 0.8 * float(1u << cascade);
}

// x and y from -1 to 1 across the cascade, and the depth seen from the sun.
vec3 in_cascade(vec3 position, uint cascade) {
    vec3 sun = sun_direction(), across = normalize(cross(vec3(0.0, 1.0, 0.0), sun));
    vec2 place = vec2(dot(position, across), dot(position, cross(sun, across))) / cascade_radius(cascade);
    return vec3(place, 0.5 - dot(position, sun) / 16.0);
}

#ifdef COMPUTE_STAGE
vec3 position_at(ivec2 pixel, float depth) {
    vec2 screen = (vec2(pixel) + 0.5) / vec2(frame.scene_size) * 2.0 - 1.0;
    return eye_position() + unprojection() * vec3(screen, 1.0) * (NEAR / max(1.0 - untagged_depth(depth), 1e-6));
}

bool is_sky(float depth) {
    return depth > 0.9999;
}
#endif
