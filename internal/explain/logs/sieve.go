package logs

import (
	"bytes"
	"encoding/binary"
)

// Nearly all of a log is the application's own lines, so they must be passed
// over quickly. The sieve looks at eight bytes in every four. A fragment of
// eleven bytes or more holds one such word wherever it lies, so a table of each
// fragment's first four words finds every line that has it.
const (
	word, stride = 8, 4
	minFragment  = word + stride - 1

	foldCase  = 0x2020202020202020
	tableBits = 16
)

type candidate struct {
	message int
	offset  int // of the word within the fragment
}

var (
	sieveSlots      [1 << tableBits]uint16 // into sieveCandidates, from 1
	sieveCandidates = [][]candidate{nil}
	fragments       [][]byte
)

func slot(b []byte) uint64 {
	return (binary.LittleEndian.Uint64(b) | foldCase) * 0x9e3779b97f4a7c15 >> (64 - tableBits)
}

func init() {
	for i, m := range messages {
		fragments = append(fragments, []byte(m.fragment))
		for offset := range stride {
			s := &sieveSlots[slot(fragments[i][offset:])]
			if *s == 0 {
				*s, sieveCandidates = uint16(len(sieveCandidates)), append(sieveCandidates, nil)
			}
			sieveCandidates[*s] = append(sieveCandidates[*s], candidate{i, offset})
		}
	}
}

// sift appends the messages whose fragments a line holds, in no order and perhaps twice.
func sift(line []byte, found []int) []int {
	for at := 0; at+word <= len(line); at += stride {
		s := sieveSlots[slot(line[at:])]
		if s == 0 {
			continue
		}
		for _, c := range sieveCandidates[s] {
			from, fragment := at-c.offset, fragments[c.message]
			if from >= 0 && from+len(fragment) <= len(line) && bytes.EqualFold(line[from:from+len(fragment)], fragment) {
				found = append(found, c.message)
			}
		}
	}
	return found
}
