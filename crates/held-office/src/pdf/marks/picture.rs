//! A picture's pixels, with nothing else of its file.

use hayro_interpret::kurbo::{Affine, Rect};
use hayro_interpret::{Image, ImageData, LumaData};

use crate::limits;

#[derive(Clone)]
pub(crate) struct Picture {
    pub width: usize,
    pub height: usize,
    /// Rows from the top, in grey or in red, green and blue.
    pub pixels: Vec<u8>,
    /// One byte for each pixel.
    pub opacity: Option<Vec<u8>>,
    /// From its pixels to the page.
    pub matrix: Affine,
}

impl Picture {
    /// `matrix` is for the size that the `image` declares.
    pub fn of(image: &Image, matrix: Affine) -> Option<Self> {
        let mut picture = None;
        let mut take = |[width, height]: [u32; 2], pixels: Vec<u8>, mask: Option<LumaData>| {
            let scale = Affine::scale_non_uniform(
                f64::from(image.width()) / f64::from(width),
                f64::from(image.height()) / f64::from(height),
            );
            let [width, height] = [width, height].map(|length| length as usize);
            // A mask may be finer than its picture, and is made to fit it.
            let sample = |mask: &LumaData, at: usize| {
                let (x, y) =
                    (at % width * mask.width as usize / width, at / width * mask.height as usize / height);
                mask.data.get(y * mask.width as usize + x).copied().unwrap_or(u8::MAX)
            };
            let opacity = mask.map(|mask| (0..width * height).map(|at| sample(&mask, at)).collect());
            let is_whole = width * height > 0
                && [1, 3].map(|channels| channels * width * height).contains(&pixels.len());
            picture = is_whole.then(|| Self { width, height, pixels, opacity, matrix: matrix * scale });
        };
        match image {
            _ if u64::from(image.width()) * u64::from(image.height()) > limits::PIXELS => {}
            Image::Stencil(stencil) => stencil.with_stencil(
                |mask, _| take([mask.width, mask.height], vec![0; mask.data.len()], Some(mask)),
                None,
            ),
            Image::Raster(raster) => raster.with_rgba(
                |data, mask| match data {
                    ImageData::Rgb(data) => take([data.width, data.height], data.data, mask),
                    ImageData::Luma(data) => take([data.width, data.height], data.data, mask),
                },
                None,
            ),
        }
        picture
    }

    pub fn channels(&self) -> usize {
        self.pixels.len() / (self.width * self.height)
    }

    /// Makes the pixels under an `area` of the page white.
    pub fn blank(&mut self, area: Rect) {
        let Rect { x0, y0, x1, y1 } = self.matrix.inverse().transform_rect_bbox(area).expand();
        let [left, right] = [x0, x1].map(|x| (x as usize).min(self.width));
        let channels = self.channels();
        for row in (y0 as usize..(y1 as usize).min(self.height)).map(|y| y * self.width) {
            self.pixels[channels * (row + left)..channels * (row + right)].fill(u8::MAX);
            self.opacity.iter_mut().for_each(|opacity| opacity[row + left..row + right].fill(u8::MAX));
        }
    }
}
