package measure

import (
	"path/filepath"
	"slices"
	"strings"
)

// countGPUs counts NVIDIA's device files, which a container has only for its
// own cards, and AMD's compute nodes. No vendor library is needed.
func countGPUs(root string, lookupEnv func(string) (string, bool)) int {
	nvidia, _ := filepath.Glob(filepath.Join(root, "dev/nvidia[0-9]*"))
	amd, _ := filepath.Glob(filepath.Join(root, "sys/class/kfd/kfd/topology/nodes/*/gpu_id"))
	// AMD lists the processors too, with the id 0.
	amd = slices.DeleteFunc(amd, func(path string) bool { return readNumber(path) == 0 })
	return visibleGPUs(len(nvidia), "CUDA_VISIBLE_DEVICES", lookupEnv) + visibleGPUs(len(amd), "ROCR_VISIBLE_DEVICES", lookupEnv)
}

func visibleGPUs(present int, variable string, lookupEnv func(string) (string, bool)) int {
	list, restricted := lookupEnv(variable)
	if !restricted {
		return present
	}
	visible := 0
	for device := range strings.SplitSeq(list, ",") {
		// The driver stops at the first entry that names no device.
		if device == "" || device[0] == '-' || device == "NoDevFiles" {
			break
		}
		visible++
	}
	return min(visible, present)
}
