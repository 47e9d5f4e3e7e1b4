package trace

import "math/bits"

// roundsAtOnce is how much of an all-to-all is expanded at a time, so that memory does not grow as the ranks squared.
const roundsAtOnce = 64

// expand appends to steps the messages by which a rank takes part in a collective. An all-to-all goes on after so many rounds.
func (t *Trace) expand(steps []Op, rank int, op Op, rounds int) []Op {
	c := collective{op: op, steps: steps, size: t.Members(op.Group), own: int(op.Tag), root: int(op.Peer)}
	if op.Group > 0 {
		c.members = t.groups[op.Group-1]
	}
	if op.Has(PerPeer) {
		c.sizes = t.Ranks[rank].sizes[op.Size:]
	}
	switch op.Kind {
	case Barrier, Allreduce:
		c.recursiveDoubling()
	case Broadcast:
		c.downBinomialTree()
	case Reduce:
		c.upBinomialTree()
	case Scan:
		c.scan()
	case Gather:
		c.withRoot(Receive, Send)
	case Scatter:
		c.withRoot(Send, Receive)
	default:
		c.pairwise(rounds)
	}
	return c.steps
}

// collective is one rank's part. It counts in places within the group.
type collective struct {
	op              Op
	steps           []Op
	members         []int32
	sizes           []int64
	size, own, root int
}

func (c *collective) add(kind Kind, place int, flags Flags) {
	place %= c.size
	step := Op{Kind: kind, Flags: flags, Peer: int32(place), Size: c.op.Size, Group: ^c.op.Group}
	if c.members != nil {
		step.Peer = c.members[place]
	}
	if c.sizes != nil {
		step.Size = c.sizes[place]
	}
	c.steps = append(c.steps, step)
}

func (c *collective) exchange(to, from int) {
	c.add(Receive, from, NonBlocking)
	c.add(Send, to, 0)
	c.add(Wait, from, 0)
}

// recursiveDoubling pairs up the first members until a power of two is left, and lets one of each pair take part.
func (c *collective) recursiveDoubling() {
	taking := 1 << (bits.Len(uint(c.size)) - 1)
	pairs := c.size - taking
	paired := c.own < 2*pairs
	if paired && c.own%2 == 0 {
		c.add(Send, c.own+1, 0)
		c.add(Receive, c.own+1, 0)
		return
	}
	own := c.own - pairs
	if paired {
		own = c.own / 2
		c.add(Receive, c.own-1, 0)
	}
	for distance := 1; distance < taking; distance *= 2 {
		partner := own ^ distance
		partner += min(partner+1, pairs)
		c.exchange(partner, partner)
	}
	if paired {
		c.add(Send, c.own-1, 0)
	}
}

// branch returns the member's distance from the root, and from its parent in the binomial tree.
func (c *collective) branch() (fromRoot, fromParent int) {
	if fromRoot = (c.own - c.root + c.size) % c.size; fromRoot == 0 {
		return 0, 1 << bits.Len(uint(c.size-1))
	}
	return fromRoot, fromRoot & -fromRoot
}

func (c *collective) downBinomialTree() {
	fromRoot, fromParent := c.branch()
	if fromRoot > 0 {
		c.add(Receive, c.root+fromRoot-fromParent, 0)
	}
	for distance := fromParent / 2; distance > 0; distance /= 2 {
		if fromRoot+distance < c.size {
			c.add(Send, c.own+distance, 0)
		}
	}
}

func (c *collective) upBinomialTree() {
	fromRoot, fromParent := c.branch()
	for distance := 1; distance < fromParent && fromRoot+distance < c.size; distance *= 2 {
		c.add(Receive, c.own+distance, 0)
	}
	if fromRoot > 0 {
		c.add(Send, c.root+fromRoot-fromParent, 0)
	}
}

// scan passes partial results up, over doubling distances.
func (c *collective) scan() {
	for distance := 1; distance < c.size; distance *= 2 {
		switch to, from := c.own+distance, c.own-distance; {
		case to < c.size && from >= 0:
			c.exchange(to, from)
		case to < c.size:
			c.add(Send, to, 0)
		case from >= 0:
			c.add(Receive, from, 0)
		}
	}
}

// withRoot has the root deal with all the others at once.
func (c *collective) withRoot(rootDoes, othersDo Kind) {
	if c.own != c.root {
		c.add(othersDo, c.root, 0)
		return
	}
	var direction Flags
	if rootDoes == Send {
		direction = Outgoing
	}
	for distance := 1; distance < c.size; distance++ {
		c.add(rootDoes, c.root+distance, NonBlocking)
	}
	for distance := 1; distance < c.size; distance++ {
		c.add(Wait, c.root+distance, direction)
	}
}

// pairwise swaps with one partner at a time, or goes round a ring where the members do not pair up evenly.
func (c *collective) pairwise(done int) {
	for round := done + 1; round < c.size && round <= done+roundsAtOnce; round++ {
		if c.size&(c.size-1) == 0 {
			c.exchange(c.own^round, c.own^round)
		} else {
			c.exchange(c.own+round, c.own-round+c.size)
		}
	}
}
