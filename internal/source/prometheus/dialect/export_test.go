package dialect

// DialectCount is how many dialects there are.
var DialectCount = len(tables)
