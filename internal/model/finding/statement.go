package finding

import (
	"fmt"
	"strconv"
)

// Statement returns the lines of Foghorn's configuration file that state one
// of a group's settings.
func Statement(clusterName, group, key string, value any) string {
	return fmt.Sprintf("clusters:\n  - name: %s\n    groups:\n      %s: {%s: %v}", strconv.Quote(clusterName), strconv.Quote(group), key, value)
}
