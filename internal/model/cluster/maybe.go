package cluster

// Maybe is a figure that may be unknown, which is not the same as zero.
type Maybe[T any] struct {
	Value T
	Known bool
}

// Some returns a known figure.
func Some[T any](v T) Maybe[T] { return Maybe[T]{v, true} }
