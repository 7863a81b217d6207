package agent

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"
	"slices"
	"strings"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"github.com/sessgit/sessgit/journal"
)

// The strictest of the model APIs' limits hold for every agent, since the user can
// change the model, and one refused image fails every later request.
const (
	maxImageBytes = 5_000_000 // in base64; Anthropic's
	maxImageSide  = 2000      // Anthropic's, once a conversation has more than 20 images
	// These two leave room for the images still to come: Anthropic takes 100 in a
	// request, and Gemini takes 20 MB.
	maxImages        = 40
	maxAllImageBytes = 12_000_000

	maxDecodedPixels = 64 << 20 // a small file can claim gigabytes
	pixelsPerToken   = 750      // Anthropic's rate, the dearest
	minImageTokens   = 1120     // Gemini's price for any image
)

var errTooManyPixels = errors.New("the image has too many pixels")

// fitImages makes the newest images ones that any model takes, as many as cost at
// most budget tokens, and puts a remark in place of the others. It returns their cost.
func (p *porter) fitImages(budget int) (tokens int) {
	count, size, full := 0, 0, false
	for i := range slices.Backward(p.messages) {
		m := &p.messages[i]
		var kept []journal.Part
		for _, part := range slices.Backward(m.Parts) {
			if !full {
				fitted, cost, err := p.fitImage(part)
				if err != nil {
					m.Text = JoinText(m.Text, "[An image that cannot be sent is left out here.]")
					p.note("Images that are damaged, or not PNG, JPEG, WebP or GIF, do not carry over.")
					continue
				}
				full = count == maxImages || size+len(fitted.Data) > maxAllImageBytes || tokens+cost > budget
				if !full {
					count, size, tokens = count+1, size+len(fitted.Data), tokens+cost
					kept = append(kept, fitted)
					continue
				}
			}
			m.Text = JoinText(m.Text, "[An image is left out here for size.]")
			p.note("Older images are left out for size.")
		}
		slices.Reverse(kept)
		m.Parts = kept
		if m.IsError && len(kept) > 0 { // Anthropic takes only text in an error.
			m.IsError, m.Text = false, "Error: "+m.Text
		}
	}
	return tokens
}

// fitImage goes by an image's bytes, because a wrong media type is refused too.
func (p *porter) fitImage(part journal.Part) (fitted journal.Part, tokens int, err error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(part.Data, "=\r\n"))
	if err != nil {
		return fitted, 0, err
	}
	picture, format, err := decodeImage(data)
	if err != nil {
		return fitted, 0, err
	}
	// Gemini takes no GIF, and OpenAI none that moves.
	convert := format == "gif" || longSide(picture) > maxImageSide
	for side := maxImageSide; convert || base64.StdEncoding.EncodedLen(len(data)) > maxImageBytes; side = side * 3 / 4 {
		picture, convert = shrink(picture, side), false
		if data, format, err = encodeImage(picture, format); err != nil {
			return fitted, 0, err
		}
		p.note("Some images are scaled down or converted, so that the model takes them.")
	}
	fitted = journal.Part{Type: "image", MediaType: "image/" + format, Data: base64.StdEncoding.EncodeToString(data)}
	return fitted, max(minImageTokens, picture.Bounds().Dx()*picture.Bounds().Dy()/pixelsPerToken), nil
}

// decodeImage reads all of an image, as one that is cut short has a good header.
func decodeImage(data []byte) (picture image.Image, format string, err error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch pixels := int64(config.Width) * int64(config.Height); {
	case err != nil:
		return nil, "", err
	case pixels == 0:
		return nil, "", image.ErrFormat
	case pixels > maxDecodedPixels:
		return nil, "", errTooManyPixels
	}
	return image.Decode(bytes.NewReader(data))
}

// encodeImage keeps a photo a JPEG. All else becomes a PNG, in which text stays sharp.
func encodeImage(picture image.Image, from string) (data []byte, format string, err error) {
	var out bytes.Buffer
	if from == "jpeg" {
		err = jpeg.Encode(&out, picture, &jpeg.Options{Quality: 85})
		return out.Bytes(), from, err
	}
	err = png.Encode(&out, picture)
	return out.Bytes(), "png", err
}

func longSide(picture image.Image) int { return max(picture.Bounds().Dx(), picture.Bounds().Dy()) }

// shrink at most halves an image at a time, so that the fast scaler skips no pixel.
func shrink(picture image.Image, side int) image.Image {
	for long := longSide(picture); long > side; long = longSide(picture) {
		next, from := max(side, (long+1)/2), picture.Bounds()
		scaled := func(length int) int { return max(1, (length*next+long/2)/long) }
		smaller := image.NewRGBA(image.Rect(0, 0, scaled(from.Dx()), scaled(from.Dy())))
		draw.ApproxBiLinear.Scale(smaller, smaller.Bounds(), picture, from, draw.Src, nil)
		picture = smaller
	}
	return picture
}
