// A Windows program with a hazard: it fills one buffer twice with no barrier. Its call sites are known only to its PDB.
#include <vulkan/vulkan.h>

namespace engine {
[[gnu::always_inline]] inline void fill(VkCommandBuffer commands, VkBuffer buffer) {
    vkCmdFillBuffer(commands, buffer, 0, VK_WHOLE_SIZE, 0);
}

[[gnu::noinline]] void record_frame(VkCommandBuffer commands, VkBuffer buffer) {
    fill(commands, buffer);
    fill(commands, buffer);  // the later access
}
}  // namespace engine

template <typename Info>
static Info info_of(VkStructureType type) {
    Info info{};
    info.sType = type;
    return info;
}

int main() {
    VkInstance instance;
    auto instance_info = info_of<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    if (vkCreateInstance(&instance_info, nullptr, &instance) != VK_SUCCESS) return 1;
    VkPhysicalDevice gpu;
    uint32_t gpu_count = 1;
    if (vkEnumeratePhysicalDevices(instance, &gpu_count, &gpu) < 0 || gpu_count == 0) return 1;

    const float priority = 1;
    auto queue_info = info_of<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queue_info.queueCount = 1;
    queue_info.pQueuePriorities = &priority;
    auto device_info = info_of<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    device_info.queueCreateInfoCount = 1;
    device_info.pQueueCreateInfos = &queue_info;
    VkDevice device;
    if (vkCreateDevice(gpu, &device_info, nullptr, &device) != VK_SUCCESS) return 1;

    auto buffer_info = info_of<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    buffer_info.size = 256;
    buffer_info.usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    VkBuffer buffer;
    vkCreateBuffer(device, &buffer_info, nullptr, &buffer);
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    auto memory_info = info_of<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    memory_info.allocationSize = needs.size;
    memory_info.memoryTypeIndex = __builtin_ctz(needs.memoryTypeBits);
    VkDeviceMemory memory;
    vkAllocateMemory(device, &memory_info, nullptr, &memory);
    vkBindBufferMemory(device, buffer, memory, 0);

    auto pool_info = info_of<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    auto commands_info = info_of<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    vkCreateCommandPool(device, &pool_info, nullptr, &commands_info.commandPool);
    commands_info.commandBufferCount = 1;
    VkCommandBuffer commands;
    vkAllocateCommandBuffers(device, &commands_info, &commands);
    auto begin_info = info_of<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    vkBeginCommandBuffer(commands, &begin_info);
    engine::record_frame(commands, buffer);
    vkEndCommandBuffer(commands);

    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    auto submit = info_of<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    submit.commandBufferCount = 1;
    submit.pCommandBuffers = &commands;
    vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE);
    return vkQueueWaitIdle(queue) != VK_SUCCESS;
}
