package planted

// Usual is a tree of up to four levels with a data centre's links, 5 % noise and 3 % outliers.
func Usual(fanouts ...int) Tree {
	links := []float64{300, 75, 20, 5}
	return Tree{Fanouts: fanouts, Links: links[len(links)-len(fanouts):], LinkSpread: 0.2, Noise: 0.05, Outliers: 0.03}
}

// Variant is a named tree.
type Variant struct {
	Name string
	Tree
}

// Variants returns trees of about 1,024 nodes that are each hard in their own way.
func Variants() []Variant {
	changed := func(change func(*Tree)) Tree {
		tree := Usual(4, 8, 32)
		change(&tree)
		return tree
	}
	return []Variant{
		{"4 x 8 x 32", Usual(4, 8, 32)},
		{"racks of 3 to 61", changed(func(t *Tree) { t.Uneven = 0.9 })},
		{"15 % noise, 5 % outliers", changed(func(t *Tree) { t.Noise, t.Outliers = 0.15, 0.05 })},
		{"a tenth of hosts up to 50 µs slower", changed(func(t *Tree) { t.SlowHosts, t.SlowBy = 0.1, 50 })},
		{"every host up to 25 µs slower", changed(func(t *Tree) { t.SlowHosts, t.SlowBy = 1, 25 })},
		{"all links 5 µs", changed(func(t *Tree) { t.Links, t.LinkSpread = []float64{5, 5, 5}, 0.1 })},
		{"8 x 8 x 16", Usual(8, 8, 16)},
		{"4 x 4 x 4 x 16", Usual(4, 4, 4, 16)},
		{"2 x 16 x 32", Usual(2, 16, 32)},
		{"16 x 4 x 16", Usual(16, 4, 16)},
		{"32 x 32", Usual(32, 32)},
	}
}
