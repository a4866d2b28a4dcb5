// Package delivery follows what becomes of the records that a share group is given.
//
// A broker writes when a delivery ends, and never when it begins. A release and
// an expired lock are written alike, so only timing tells them apart. Here one
// member takes 100 s over a batch, with a lock of 30 s:
//
//	  0 s  it is given offsets 0 to 499     (not written)
//	 30 s  available, 1 delivery            a killed member would leave the same
//	100 s  its acknowledgement is refused,
//	       and it is given them again       (not written)
//	130 s  available, 2 deliveries          100 s after the last: a lock expired
//
// A handler that releases a record gets it again at once, so its failures are
// less than a lock apart. A failure that tells of a loop is a setback. The
// setbacks also give the handler's pace: 500 records in 100 s.
//
// Each range is set against what is held of its offsets, and each record of the
// topic against the last that was read. So nothing is counted twice when a
// snapshot repeats ranges, or when history is read again.
package delivery
