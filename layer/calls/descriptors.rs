//! Descriptor sets, their layouts and their updates.

use crate::convert::{Allocator, descriptors, handles, map};
use crate::format::{DescriptorCopy, LayoutBinding, Record};
use crate::hook::Hook;
use crate::raw::{find, slice};
use crate::tracked::Template;
use ash::vk::{self, Handle};
use std::ffi::c_void;
use std::sync::Arc;

pub static HOOKS: &[&Hook] = &[
    succeeded!(
        PFN_vkCreateDescriptorSetLayout,
        |device,
         info: *const vk::DescriptorSetLayoutCreateInfo,
         _allocator: Allocator,
         out: *mut vk::DescriptorSetLayout| {
            let info = &*info;
            let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
            let mut flags = flags.map_or(&[][..], |it| slice(it.p_binding_flags, it.binding_count)).iter();
            let bindings = map(info.p_bindings, info.binding_count, |it| LayoutBinding {
                binding: it.binding,
                descriptor_type: it.descriptor_type.as_raw(),
                count: it.descriptor_count,
                flags: flags.next().map_or(0, |flags| flags.as_raw()),
            });
            device.write(Record::SetLayout { handle: (*out).as_raw(), flags: info.flags.as_raw(), bindings });
        }
    ),
    succeeded!(PFN_vkCreatePipelineLayout, |device,
                                            info: *const vk::PipelineLayoutCreateInfo,
                                            _allocator: Allocator,
                                            out: *mut vk::PipelineLayout| {
        let set_layouts = handles((*info).p_set_layouts, (*info).set_layout_count);
        device.write(Record::PipelineLayout { handle: (*out).as_raw(), set_layouts });
    }),
    succeeded!(
        PFN_vkAllocateDescriptorSets,
        |device, info: *const vk::DescriptorSetAllocateInfo, out: *mut vk::DescriptorSet| {
            let (info, count) = (&*info, (*info).descriptor_set_count);
            let variable = find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
            let mut variable =
                variable.map_or(&[][..], |it| slice(it.p_descriptor_counts, it.descriptor_set_count)).iter();
            for (set, layout) in slice(out, count).iter().zip(slice(info.p_set_layouts, count)) {
                device.write(Record::DescriptorSet {
                    handle: set.as_raw(),
                    pool: info.descriptor_pool.as_raw(),
                    layout: layout.as_raw(),
                    variable_count: variable.next().copied(),
                });
            }
        }
    ),
    before!(
        vk::Result,
        PFN_vkFreeDescriptorSets,
        |device, _raw: vk::Device, _pool: vk::DescriptorPool, count: u32, sets: *const vk::DescriptorSet| {
            slice(sets, count).iter().for_each(|&set| device.destroy(set));
        }
    ),
    before!(
        vk::Result,
        PFN_vkResetDescriptorPool,
        |device, _raw: vk::Device, pool: vk::DescriptorPool, _flags: vk::DescriptorPoolResetFlags| {
            device.write(Record::ResetDescriptorPool { pool: pool.as_raw() });
        }
    ),
    before!(
        (),
        PFN_vkUpdateDescriptorSets,
        |device,
         _raw: vk::Device,
         write_count: u32,
         writes: *const vk::WriteDescriptorSet,
         copy_count: u32,
         copies: *const vk::CopyDescriptorSet| {
            let writes = slice(writes, write_count).iter();
            let writes =
                writes.filter_map(|write| Some((write.dst_set.as_raw(), descriptors::write(write)?))).collect();
            let copies = map(copies, copy_count, |it| DescriptorCopy {
                src: (it.src_set.as_raw(), it.src_binding, it.src_array_element),
                dst: (it.dst_set.as_raw(), it.dst_binding, it.dst_array_element),
                count: it.descriptor_count,
            });
            device.write(Record::UpdateDescriptors { writes, copies });
        }
    ),
    succeeded!(
        PFN_vkCreateDescriptorUpdateTemplate | vkCreateDescriptorUpdateTemplateKHR,
        |device,
         info: *const vk::DescriptorUpdateTemplateCreateInfo,
         _allocator: Allocator,
         out: *mut vk::DescriptorUpdateTemplate| {
            let entries = slice((*info).p_descriptor_update_entries, (*info).descriptor_update_entry_count).to_vec();
            let template = Arc::new(Template { entries, bind_point: (*info).pipeline_bind_point });
            device.tracked().templates.insert((*out).as_raw(), template);
        }
    ),
    before!(
        (),
        PFN_vkUpdateDescriptorSetWithTemplate | vkUpdateDescriptorSetWithTemplateKHR,
        |device,
         _raw: vk::Device,
         set: vk::DescriptorSet,
         template: vk::DescriptorUpdateTemplate,
         data: *const c_void| {
            let Some(template) = device.tracked().templates.get(&template.as_raw()).cloned() else { return };
            let writes = descriptors::template_writes(&template, data).map(|write| (set.as_raw(), write)).collect();
            device.write(Record::UpdateDescriptors { writes, copies: Vec::new() });
        }
    ),
    destroy!(
        PFN_vkDestroyDescriptorUpdateTemplate | vkDestroyDescriptorUpdateTemplateKHR,
        vk::DescriptorUpdateTemplate
    ),
    destroy!(PFN_vkDestroyDescriptorSetLayout, vk::DescriptorSetLayout),
    destroy!(PFN_vkDestroyPipelineLayout, vk::PipelineLayout),
    destroy!(PFN_vkDestroyDescriptorPool, vk::DescriptorPool),
];
