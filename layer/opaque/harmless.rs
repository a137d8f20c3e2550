//! The commands that cannot matter to synchronization, which go straight to the next layer.

/// Each follows `vkCmdSet`.
const STATE: &str = "\
    AlphaToCoverageEnable AlphaToOneEnable AttachmentFeedbackLoopEnable BlendConstants Checkpoint CoarseSampleOrder \
    ColorBlendAdvanced ColorBlendEnable ColorBlendEquation ComputeOccupancyPriority ConservativeRasterizationMode \
    CoverageModulationMode CoverageModulationTable CoverageModulationTableEnable CoverageReductionMode \
    CoverageToColorEnable CoverageToColorLocation CullMode DepthBias DepthBias2 DepthBiasEnable DepthBounds \
    DepthClampEnable DepthClampRange DepthClipEnable DepthClipNegativeOneToOne DepthCompareOp DeviceMask \
    DiscardRectangle DiscardRectangleEnable DiscardRectangleMode DispatchParameters ExclusiveScissor \
    ExclusiveScissorEnable ExtraPrimitiveOverestimationSize FragmentShadingRate FragmentShadingRateEnum FrontFace \
    LineRasterizationMode LineStipple LineStippleEnable LineWidth LogicOp LogicOpEnable PatchControlPoints \
    PerformanceMarker PerformanceOverride PerformanceStreamMarker PolygonMode PrimitiveRestartEnable \
    PrimitiveRestartIndex PrimitiveTopology ProvokingVertexMode RasterizationSamples RasterizationStream \
    RayTracingPipelineStackSize RenderingAttachmentLocations RenderingInputAttachmentIndices \
    RepresentativeFragmentTestEnable SampleLocations SampleLocationsEnable SampleMask Scissor ScissorWithCount \
    ShadingRateImageEnable StencilCompareMask StencilReference TessellationDomainOrigin Viewport \
    ViewportShadingRatePalette ViewportSwizzle ViewportWScaling ViewportWScalingEnable ViewportWithCount";

/// Each follows `vkCmd`.
const OTHERS: &str = "\
    BeginQuery BeginQueryIndexed BindDescriptorBuffers DebugMarkerInsert EndQuery EndQueryIndexed \
    InsertDebugUtilsLabel ResetQueryPool WriteTimestamp WriteTimestamp2";

/// `command` is a name without its `vkCmd`.
pub fn is_harmless(command: &str) -> bool {
    let unsuffixed = command.trim_end_matches(|letter: char| letter.is_ascii_uppercase());
    let (list, name) = unsuffixed.strip_prefix("Set").map_or((OTHERS, unsuffixed), |state| (STATE, state));
    list.split(' ').any(|known| known == name)
}
