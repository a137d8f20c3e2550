// The including shader declares `shadow_maps` and `visible_lights`.
vec3 light_at(vec2 place, float depth) {
    vec3 sum = vec3(0.1);
    for (int i = 0; i < 4; i++) {
        vec4 light = visible_lights[i];
        float layer = light.w * float(textureSize(shadow_maps, 0).z);
        sum += light.rgb * step(depth, textureLod(shadow_maps, vec3(place, layer), 0.0).r);
    }
    return sum;
}
