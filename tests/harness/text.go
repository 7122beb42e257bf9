package harness

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// AsNotepadSaves returns text with a byte order mark and "\r\n" line ends.
func AsNotepadSaves(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }

// AsPowerShellSaves is the same in UTF-16.
func AsPowerShellSaves(text string) string {
	var bytes []byte
	for _, unit := range utf16.Encode([]rune(AsNotepadSaves(text))) {
		bytes = binary.LittleEndian.AppendUint16(bytes, unit)
	}
	return string(bytes)
}
