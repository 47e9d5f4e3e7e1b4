package measure

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The variables that choose a process's GPUs.
const (
	NvidiaDevices = "CUDA_VISIBLE_DEVICES"
	AMDDevices    = "ROCR_VISIBLE_DEVICES"
)

// GPU is a card, as its vendor's variable names it.
type GPU struct{ Variable, ID string }

// findGPUs counts NVIDIA's device files, which a container has only for its
// own cards, and AMD's compute nodes. No vendor library is needed.
func findGPUs(root string, lookupEnv func(string) (string, bool)) []GPU {
	nvidia, _ := filepath.Glob(filepath.Join(root, "dev/nvidia[0-9]*"))
	amd, _ := filepath.Glob(filepath.Join(root, "sys/class/kfd/kfd/topology/nodes/*/gpu_id"))
	// AMD lists the processors too, with the id 0.
	amd = slices.DeleteFunc(amd, func(path string) bool { return readNumber(path) == 0 })
	return append(visibleGPUs(len(nvidia), NvidiaDevices, lookupEnv), visibleGPUs(len(amd), AMDDevices, lookupEnv)...)
}

func visibleGPUs(present int, variable string, lookupEnv func(string) (string, bool)) (visible []GPU) {
	list, restricted := lookupEnv(variable)
	if !restricted {
		for number := range present {
			visible = append(visible, GPU{variable, strconv.Itoa(number)})
		}
		return visible
	}
	for device := range strings.SplitSeq(list, ",") {
		// The driver stops at the first entry that names no device.
		if device == "" || device[0] == '-' || device == "NoDevFiles" || len(visible) == present {
			break
		}
		visible = append(visible, GPU{variable, device})
	}
	return visible
}
