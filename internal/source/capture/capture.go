// Package capture keeps observations in a file, so that they can be judged again
// with no cluster.
//
// A capture is one Zstandard stream of JSON lines. The first line is the
// [Header], and each later one a [cluster.Observation]. docs/captures.md
// describes them. A capture must open in every later release.
package capture

import "github.com/foghorn/foghorn/internal/model/cluster"

// Version is the format that this release writes, and the newest that it reads.
const Version = 3

const (
	// window spans a snapshot of the largest cluster that is usual, so that each
	// is stored as little more than its difference from the last.
	window = 16 << 20

	// maxLine holds a snapshot at the limits in docs/scale.md, twice over.
	maxLine = 256 << 20
)

// A Header is a capture's first line.
type Header struct {
	Version    int           `json:"foghorn_capture"`
	Anonymised bool          `json:"anonymised,omitzero"`
	Setup      cluster.Setup `json:"setup"`
}
