package cluster

import (
	"cmp"

	"github.com/foghorn/foghorn/internal/model/client"
)

// An Offset is a group's committed position on one partition. Each refresh makes and reads them all, so it is kept small.
type Offset struct {
	TopicPartition
	At int64 `json:"at,omitzero"`
	// It is nil for most, and is read through the methods, which hide its fields.
	*Remarks
}

// Remarks are what only some offsets have. Nobody changes them.
type Remarks struct {
	Metadata string      `json:"metadata,omitzero"`
	Signer   client.Kind `json:"signer,omitzero"`
	ShareLag int64       `json:"share_lag,omitzero"`
}

var noRemarks Remarks

func (o Offset) remarks() *Remarks { return cmp.Or(o.Remarks, &noRemarks) }

// Metadata returns the commit's, if Foghorn's library wrote it.
func (o Offset) Metadata() string { return o.remarks().Metadata }

// Signer returns the client that its metadata gives away.
func (o Offset) Signer() client.Kind { return o.remarks().Signer }

// ShareLag returns the broker's own count for a share group, or Unknown. For other groups it means nothing.
func (o Offset) ShareLag() int64 { return o.remarks().ShareLag }

// SetMetadata keeps what may be kept of a commit's metadata, which can hold anything.
func (o *Offset) SetMetadata(metadata string) {
	switch signer := client.Signer(metadata); signer {
	case client.Unknown:
	case client.Foghorn:
		o.Remarks = &Remarks{Signer: signer, Metadata: metadata}
	default:
		o.Remarks = &Remarks{Signer: signer}
	}
}

// Equal reports whether two offsets say the same.
func (o Offset) Equal(other Offset) bool {
	return o.TopicPartition == other.TopicPartition && o.At == other.At && *o.remarks() == *other.remarks()
}
