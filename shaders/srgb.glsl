// The picture is encoded exactly once: by the shader for a UNORM target, and by the hardware for an sRGB one.

vec3 encode_srgb(vec3 light) {
    return mix(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, 12.92 * light, lessThan(light, vec3(0.0031308)));
}

vec4 for_target(vec3 encoded) {
#if TARGET_ENCODES
    encoded = max(encoded, 0.0);
    return vec4(mix(pow((encoded + 0.055) / 1.055, vec3(2.4)), encoded / 12.92, lessThan(encoded, vec3(0.04045))), 1.0);
#else
    return vec4(encoded, 1.0);
#endif
}
