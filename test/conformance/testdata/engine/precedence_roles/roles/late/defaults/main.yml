{late: imported}
