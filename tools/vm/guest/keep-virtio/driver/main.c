// SPDX-License-Identifier: MIT
/*
 * The 9p transport has no resume handler, so a guest that suspends loses the host's files for good.
 * Nothing loses power in s2idle, and so it is enough that the PM core leaves virtio devices alone.
 */
#include <linux/module.h>
#include <linux/pci.h>

static int keep_device(struct device *dev, void *unused)
{
	dev_pm_syscore_device(dev, true);
	return device_for_each_child(dev, NULL, keep_device);
}

static int __init keep_virtio_init(void)
{
	struct pci_dev *pdev = NULL;

	for_each_pci_dev(pdev)
		if (!strcmp(dev_driver_string(&pdev->dev), "virtio-pci"))
			keep_device(&pdev->dev, NULL);
	return 0;
}
module_init(keep_virtio_init);

MODULE_DESCRIPTION("Keep hmmgpu-vm's virtio devices running across suspend");
MODULE_LICENSE("Dual MIT/GPL");
