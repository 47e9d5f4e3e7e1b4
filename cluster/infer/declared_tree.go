package infer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

func (r *reconciler) mergeTree() {
	for _, sw := range r.Cluster.Switches {
		if r.uplink[sw.Name] = sw.Uplink; sw.Uplink == nil {
			r.root = sw.Name
		}
	}
	for _, sw := range r.declared.Switches {
		if r.claimed[sw.Name] = sw.Uplink; sw.Uplink == nil {
			r.declaredRoot = sw.Name
		}
	}
	if len(r.declared.Links) > 0 {
		r.contradict("the declared links are not used: the nodes with probes form a tree")
	}
	known, unknown := r.splitByEvidence()
	r.placeRacks(known)
	for _, node := range unknown {
		claimed := *r.claimed[node.Name]
		claimed.To = r.ensure(claimed.To)
		node.Uplink = &claimed
	}
	r.finishTree()
}

// splitByEvidence separates the nodes that were measured from those known only by their declared uplink.
func (r *reconciler) splitByEvidence() (known, unknown []*cluster.Node) {
	var links []cluster.Link
	for _, node := range r.Cluster.Nodes {
		if node.Uplink != nil {
			links = append(links, node.Uplink.Link)
		}
	}
	for _, uplink := range r.uplink {
		if uplink != nil {
			links = append(links, uplink.Link)
		}
	}
	worst := cluster.Worst(links)
	for i := range r.Cluster.Nodes {
		node := &r.Cluster.Nodes[i]
		claimed := r.claimed[node.Name]
		switch {
		case claimed != nil && (node.Uplink == nil || (node.Uplink.Origin == cluster.Assumed && node.Uplink.To == r.root)):
			unknown = append(unknown, node)
		case node.Uplink == nil:
			node.Uplink = &cluster.Uplink{To: r.root, Link: worst}
		default:
			if known = append(known, node); claimed != nil {
				r.check("the uplink of "+node.Name, &node.Uplink.Link, claimed.Link)
			}
		}
	}
	return known, unknown
}

func (r *reconciler) rackOf(node *cluster.Node) string {
	if claimed := r.claimed[node.Name]; claimed != nil && claimed.To != r.declaredRoot {
		return claimed.To
	}
	if label := node.Labels[RackLabel]; cluster.CheckName(label) == nil && label != r.declaredRoot {
		return label
	}
	return ""
}

// placeRacks names the measured racks after the declared ones, or divides a switch among them.
func (r *reconciler) placeRacks(nodes []*cluster.Node) {
	var consistent [][]*cluster.Node
	for _, rack := range groupBy(filter(nodes, func(n *cluster.Node) bool { return r.rackOf(n) != "" }), r.rackOf) {
		parts := groupBy(rack, func(node *cluster.Node) string { return node.Uplink.To })
		slices.SortStableFunc(parts, func(a, b []*cluster.Node) int { return cmp.Compare(len(b), len(a)) })
		for _, stray := range slices.Concat(parts[1:]...) {
			r.contradict("%s is declared in %s with %s, but measures apart from it", stray.Name, r.rackOf(stray), parts[0][0].Name)
		}
		consistent = append(consistent, parts[0])
	}
	sharing := groupBy(consistent, func(rack []*cluster.Node) string { return rack[0].Uplink.To })
	for _, racks := range sharing {
		if measured := racks[0][0].Uplink.To; len(racks) == 1 && measured != r.root {
			r.Renamed[measured] = r.rackOf(racks[0][0])
		}
	}
	r.applyNames()
	for _, racks := range sharing {
		for _, rack := range racks {
			r.placeRack(r.rackOf(rack[0]), rack)
		}
	}
}

// applyNames also moves aside a measured name that is declared for other nodes.
func (r *reconciler) applyNames() {
	if r.declaredRoot != "" {
		r.Renamed[r.root] = r.declaredRoot
	}
	given := map[string]bool{}
	for i := range r.Cluster.Nodes {
		if node := &r.Cluster.Nodes[i]; node.Uplink != nil {
			given[r.rackOf(node)] = true
		}
	}
	given[r.declaredRoot] = true
	for name := range r.uplink {
		if given[name] && r.Renamed[name] == "" {
			r.Renamed[name] = name + "-measured"
		}
	}
	rename := func(name string) string { return cmp.Or(r.Renamed[name], name) }
	renameSwitches(&r.Cluster, rename)
	r.root = rename(r.root)
	clear(r.uplink)
	for _, sw := range r.Cluster.Switches {
		r.uplink[sw.Name] = sw.Uplink
	}
}

func (r *reconciler) placeRack(name string, members []*cluster.Node) {
	claimed := r.claimed[name]
	if _, exists := r.uplink[name]; !exists {
		// No test was slowed by this uplink, so it carries about what its hosts can offer.
		link := cluster.Link{Origin: cluster.Inferred}
		for _, node := range members {
			link.Bandwidth += node.Uplink.Bandwidth
		}
		if claimed != nil && claimed.Bandwidth < plainlyChoked*link.Bandwidth && members[0].Uplink.Origin == cluster.Measured {
			r.contradict("the uplink of %s is declared as %v, but no test was slowed by it", name, claimed.Bandwidth)
		}
		r.uplink[name] = &cluster.Uplink{To: members[0].Uplink.To, Link: link}
		for _, node := range members {
			node.Uplink.To = name
		}
	}
	if uplink := r.uplink[name]; claimed != nil && uplink != nil {
		if r.check("the uplink of "+name, &uplink.Link, claimed.Link); uplink.To == r.root && !r.isBelow(claimed.To, name) {
			uplink.To = r.ensure(claimed.To)
		}
	}
}

// isBelow reports whether a switch hangs, or once added would hang, below another.
func (r *reconciler) isBelow(name, other string) bool {
	for name != other {
		uplink, exists := r.uplink[name]
		if !exists {
			uplink = r.claimed[name]
		}
		if uplink == nil {
			return false
		}
		name = uplink.To
	}
	return true
}

// ensure adds a declared switch, and those above it, unless they are there.
func (r *reconciler) ensure(name string) string {
	if _, exists := r.uplink[name]; !exists {
		claimed := *r.claimed[name]
		claimed.To = r.ensure(claimed.To)
		r.uplink[name] = &claimed
	}
	return name
}

func (r *reconciler) finishTree() {
	r.Cluster.Switches = nil
	for _, name := range slices.SortedFunc(maps.Keys(r.uplink), cluster.CompareNames) {
		r.Cluster.Switches = append(r.Cluster.Switches, cluster.Switch{Name: name, Uplink: r.uplink[name]})
	}
	avoidNodeNames(&r.Cluster)
}
