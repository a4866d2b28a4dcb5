package measure

import "time"

// Reading is the present state of a measure.
type Reading struct {
	// Values are sorted by key, and finite. There are none if Missing is set.
	Values []Value `json:"values,omitempty"`
	Origin
}

// Value is a measure's value for one key.
type Value struct {
	Key
	Value float64 `json:"value,omitzero"`
}

// Origin says where an answer came from, or why there is none.
type Origin struct {
	Dialect Dialect `json:"dialect,omitzero"`
	// AsOf is when the oldest of the samples was taken. Charts do not have it.
	AsOf     time.Time `json:"as_of,omitzero"`
	Warnings []string  `json:"warnings,omitempty"`
	// Missing is set when there is no data, and says what it would need.
	Missing string `json:"missing,omitzero"`
}

// Total returns the one value of a query without By, and whether it is known.
func (r Reading) Total() (float64, bool) {
	if len(r.Values) != 1 || r.Values[0].Key != (Key{}) {
		return 0, false
	}
	return r.Values[0].Value, true
}

// Chart is a measure over time.
type Chart struct {
	// Lines are sorted by key. There are none if Missing is set.
	Lines []Line `json:"lines,omitempty"`
	// Summary says what each point is of the readings in its step: "highest", "lowest" or "mean". It is empty for one reading.
	Summary string `json:"summary,omitempty"`
	// Over is the time that a summary covers, where history has been thinned to more than a step.
	Over time.Duration `json:"over,omitzero"`
	Origin
}

// Line is a measure's finite values for one key. A step without data has no point.
type Line struct {
	Key
	Points []Point `json:"points,omitempty"`
}

// Point is one value, which may be NaN or infinite.
type Point struct {
	Time  time.Time `json:"time,omitzero"`
	Value float64   `json:"value,omitzero"`
}
