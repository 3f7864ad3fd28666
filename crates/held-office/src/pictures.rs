//! Pictures that are kept lose what they say in words: their author, their caption, where they were taken.

/// The picture with only what draws it, if it is a PNG or a JPEG file. Other kinds can hold text or further files.
pub(crate) fn bare(bytes: &[u8]) -> Option<Vec<u8>> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => png(bytes),
        [0xff, 0xd8, ..] => jpeg(bytes),
        _ => None,
    }
}

fn png(bytes: &[u8]) -> Option<Vec<u8>> {
    let (signature, mut rest) = bytes.split_at_checked(8)?;
    let mut bare = signature.to_vec();
    loop {
        // A chunk has its length, its name, its data and a checksum.
        let chunk = rest.split_off(..u32::from_be_bytes(*rest.first_chunk()?) as usize + 12)?;
        match &chunk[4..8] {
            b"IEND" => return Some([&bare, chunk].concat()),
            b"IHDR" | b"PLTE" | b"IDAT" | b"tRNS" | b"gAMA" | b"sRGB" | b"pHYs" => bare.extend(chunk),
            _ => {}
        }
    }
}

fn jpeg(bytes: &[u8]) -> Option<Vec<u8>> {
    const END: [u8; 2] = [0xff, 0xd9];
    let (mut bare, mut rest) = (bytes[..2].to_vec(), &bytes[2..]);
    loop {
        let &[0xff, marker, high, low] = rest.first_chunk()? else { return None };
        if marker == 0xda {
            // Cameras append further pictures and notes after the end.
            return Some([&bare, &rest[..memchr::memmem::find(rest, &END)?], &END].concat());
        }
        let segment = rest.split_off(..usize::from(u16::from_be_bytes([high, low])) + 2)?;
        // Of the applications' segments, only JFIF and Adobe's say how to read the colours.
        if !matches!(marker, 0xe1..=0xed | 0xef | 0xfe) {
            bare.extend(segment);
        }
    }
}
