package screen

import (
	"bytes"
	"fmt"
	imagecolor "image/color"

	"github.com/charmbracelet/x/ansi"
)

// ReduceColors appends output that a Screen wrote, with each true colour as the nearest of the 256.
func ReduceColors(dst, output []byte) []byte {
	for len(output) > 0 {
		start := bytes.Index(output, []byte("\x1b["))
		if start < 0 {
			break
		}
		end := start + 2
		for end < len(output) && output[end] >= '0' && output[end] <= ';' {
			end++
		}
		dst = append(dst, output[:start+2]...)
		if parameters := output[start+2 : end]; end < len(output) && output[end] == 'm' {
			dst = appendReduced(dst, parameters)
		} else {
			dst = append(dst, parameters...)
		}
		output = output[end:]
	}
	return append(dst, output...)
}

// appendReduced knows the forms that appendStyle writes.
func appendReduced(dst, parameters []byte) []byte {
	if rgb, is := bytes.CutPrefix(parameters, []byte("58:2::")); is {
		return fmt.Appendf(dst, "58:5:%d", nearest(bytes.Split(rgb, []byte(":"))))
	}
	for fields := bytes.Split(parameters, []byte(";")); len(fields) > 0; {
		size := 1
		if code := string(fields[0]); (code == "38" || code == "48") && len(fields) >= 3 {
			if size = 3; string(fields[1]) == "2" && len(fields) >= 5 {
				fields = append([][]byte{fields[0], []byte("5"), fmt.Append(nil, nearest(fields[2:5]))}, fields[5:]...)
			}
		}
		if dst, fields = append(dst, bytes.Join(fields[:size], []byte(";"))...), fields[size:]; len(fields) > 0 {
			dst = append(dst, ';')
		}
	}
	return dst
}

func nearest(fields [][]byte) int {
	var rgb [3]uint8
	for i, field := range fields[:min(len(fields), len(rgb))] {
		for _, digit := range field {
			rgb[i] = rgb[i]*10 + digit - '0'
		}
	}
	return int(ansi.Convert256(imagecolor.RGBA{rgb[0], rgb[1], rgb[2], 0xff}))
}
