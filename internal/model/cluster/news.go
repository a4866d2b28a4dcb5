package cluster

// News is what OffsetsTopic has said of the groups between two snapshots. Nobody changes it.
type News struct {
	// Whole says, for each partition of that topic, that it has been read to its
	// end, and that nothing was missed.
	Whole  []bool
	Groups map[string]*GroupNews
}

// Covers reports whether a partition's news is whole.
func (n *News) Covers(partition int32) bool {
	return int(partition) < len(n.Whole) && n.Whole[partition]
}

// GroupNews is the part of News that concerns one group.
type GroupNews struct {
	Commits []Offset // the last on each partition, by partition
	// Changed says that there was more than plain commits: a change of members, a
	// deletion or a transaction. Only its coordinator can say what came of that.
	Changed bool
}
