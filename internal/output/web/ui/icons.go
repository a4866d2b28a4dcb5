package ui

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5Z"

// icons are strokes on a grid of 16. Each tone has a shape of its own.
var icons = map[string]string{
	string(Fine):     ring + "M5.4 8.2l1.8 1.8 3.4-3.8",
	string(Unknown):  ring + "M6.3 6.4a1.75 1.75 0 1 1 2.5 1.6c-.5.3-.8.5-.8 1M8 11.2v.05",
	string(Past):     ring + "M8 4.8V8l2.2 1.4",
	string(Notice):   "M8 1.3 14.7 8 8 14.7 1.3 8ZM8 7.8v3M8 5.4v.05",
	string(Warning):  "M8 2 14.6 13.5H1.4ZM8 6.5v3M8 11.5v.05",
	string(Critical): "M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4ZM6 6l4 4M10 6l-4 4",

	"overview": "M2 2h5v6H2ZM9.5 2H14v3H9.5ZM9.5 7.5H14V14H9.5ZM2 10.5h5V14H2Z",
	"groups":   "M6 3a2.25 2.25 0 1 0 0 4.5A2.25 2.25 0 0 0 6 3ZM1.5 13.5a4.5 4 0 0 1 9 0M10.7 3.2a2.25 2.25 0 0 1 0 4.1M12.3 10a4 4 0 0 1 2.2 3.5",
	"topics":   "M8 2l6.25 3L8 8 1.75 5ZM1.75 8 8 11l6.25-3M1.75 11 8 14l6.25-3",
	"brokers":  "M2 2.5h12V7H2ZM2 9h12v4.5H2ZM4.5 4.75h.05M4.5 11.25h.05",
	"findings": "M3.5 14.5V2M3.5 2.5H13L11 5.75 13 9H3.5",
	"sources":  "M5.5 1.5v3M10.5 1.5v3M3.5 4.5h9V7a4.5 4.5 0 0 1-9 0ZM8 11.5v3",
	"silences": "M2 6v4h2.5L8 13V3L4.5 6ZM10.75 6.25l3.5 3.5M14.25 6.25l-3.5 3.5",
	"search":   "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9ZM10.4 10.4 14 14",
	"next":     "M6 3.5 10.5 8 6 12.5",
	"up":       "M8 13V3M4 7l4-4 4 4",
	"down":     "M8 3v10M4 9l4 4 4-4",
	"play":     "M4.5 2.5 13 8l-8.5 5.5Z",
	"pause":    "M5.5 3v10M10.5 3v10",
	"auto":     ring + "M8 1.75v12.5M8 5h5M8 8h6M8 11h5",
	"light":    "M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5ZM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
	"dark":     "M13.75 9.5A6 6 0 1 1 6.5 2.25a5 5 0 0 0 7.25 7.25Z",
	"horn":     "M1.5 6.5v3M1.5 7C5 7 7.5 6 9.5 3v10C7.5 10 5 9 1.5 9M11.9 6.2a3 3 0 0 1 0 3.6M13.8 4.5a5.5 5.5 0 0 1 0 7",
}
