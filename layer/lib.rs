//! The Vulkan layer that writes a program's calls into a recording. It judges nothing.
